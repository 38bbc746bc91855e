"""Recording rules that count what became of recent events, and what is usual."""

from grafana.rules.options import DAY, PIPELINE, WEEK, Options, Rule, labelled, record

RECENT = 15


def traffic(o: Options) -> list[Rule]:
    def increase(name: str, *matchers: str) -> str:
        counter = o.series(f"ragmeter_{name}_total", *matchers)
        return f"sum by ({PIPELINE}) (increase({counter}[{o.time(RECENT)}]))"

    def recent(kind: str) -> str:
        return o.series("ragmeter:events:recent", kind=kind)

    read = recent("read")
    kinds = {
        "invalid": increase("events", 'outcome="invalid"'),
        "unscorable": increase("events", 'outcome="unscorable"'),
        "empty": increase("empty_retrievals"),
        "late": increase("late_events"),
        "sampled": increase("judge_events"),
        "judged": increase("judge_events", 'outcome="judged"'),
        "failed": increase("judge_events", 'outcome="failed"'),
    }
    same_hour = "\nor ".join(f"{read} offset {o.time(days * DAY)}" for days in range(7, 0, -1))
    week = f"[{o.time(WEEK)}] offset {o.time(RECENT)}"
    return [
        record(
            "ragmeter:events:recent",
            # A restarted monitor exports nothing for a pipeline until its next event.
            f"""
            {increase("events")}
            or 0 * sum without (kind) (max_over_time({read}[{o.time(WEEK)}]) > 0)
            """,
            kind="read",
        ),
        record(
            "ragmeter:events:recent",
            labelled(
                "kind",
                {
                    kind: f"{expr} or 0 * sum without (kind) ({read})"
                    for kind, expr in kinds.items()
                },
            ),
        ),
        record(
            "ragmeter:events:usual",
            # The oldest day that is known, up to the same weekday; on the first, any time so far.
            f"sum without (kind) (\n{same_hour}\nor max_over_time({read}[{o.time(DAY)}])\n)",
        ),
        record("ragmeter:empty_share:recent", f"{recent('empty')} / ignoring (kind) ({read} > 0)"),
        record(
            "ragmeter:empty_share:usual",
            f"""
            sum_over_time({recent("empty")}{week})
            / ignoring (kind) (sum_over_time({read}{week}) > 0)
            """,
        ),
    ]
