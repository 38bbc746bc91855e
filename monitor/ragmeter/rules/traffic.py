"""Recording rules that count what became of recent events, and what is usual."""

from ragmeter.rules.options import DAY, METRIC, PIPELINE, WEEK, Options, Rule, labelled, record

# The span of every "recent" count.
MINUTES = 15
# A share of fewer events than this is no evidence.
MIN_EVENTS = 20


def recent(o: Options, kind: str) -> str:
    return o.series("ragmeter:events:recent", kind=kind)


def backlog(o: Options) -> str:
    """While most events are late, `timely` is the small difference of two large estimates."""
    return f"{recent(o, 'late')} > ignoring (kind) {recent(o, 'timely')}"


def counts(o: Options) -> list[Rule]:
    def increase(name: str, *matchers: str) -> str:
        counter = o.series(f"ragmeter_{name}_total", *matchers)
        return f"sum by ({PIPELINE}) (increase({counter}[{o.time(MINUTES)}]))"

    read, timely = recent(o, "read"), recent(o, "timely")
    kinds = {
        "invalid": increase("events", 'outcome="invalid"'),
        "unscorable": increase("events", 'outcome="unscorable"'),
        "empty": increase("empty_retrievals"),
        "late": increase("late_events"),
        "sampled": increase("judge_events"),
        "judged": increase("judge_events", 'outcome="judged"'),
        "failed": increase("judge_events", 'outcome="failed"'),
    }
    silence = MINUTES + 5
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
            "ragmeter:events:recent",
            f"clamp_min({read} - ignoring (kind) {recent(o, 'late')}, 0)",
            kind="timely",
        ),
        record(
            "ragmeter:events:usual",
            # Until a week is known, only a pipeline that has been busy around the clock is expected
            # to go on. Any other may have closed for the night or the weekend.
            f"""
            sum without (kind) ({timely} offset {o.time(WEEK)})
            or ({o.series("ragmeter:events:usual")} and ignoring (kind) ({read} == 0))
            or sum without (kind) (
              min_over_time({timely}[{o.time(DAY)}] offset {o.time(silence)})
              and {timely} offset {o.time(DAY + silence)}
            )
            """,
        ),
    ]


def empty_retrievals(o: Options) -> list[Rule]:
    share, usual, raised = (
        o.series(f"ragmeter:empty_share:{name}") for name in ["recent", "usual", "raised"]
    )
    timely = recent(o, "timely")

    def week(kind: str) -> str:
        healthy = o.series("ragmeter:events:healthy", kind=kind)
        return f"sum_over_time({healthy}[{o.time(WEEK)}] offset {o.time(MINUTES)})"

    return [
        record(
            "ragmeter:empty_share:recent",
            f"clamp_max({recent(o, 'empty')} / ignoring (kind) ({timely} > 0), 1)",
        ),
        record(
            "ragmeter:empty_share:usual",
            f"{week('empty')}\n/ ignoring (kind) ({week('timely')} > 0)",
        ),
        record(
            "ragmeter:empty_share:raised",
            # The arcsine gives a share of n events a standard error of 1 / (2 sqrt(n)).
            f"""
            {share} > {usual} + 0.05
            and asin(sqrt({share})) - asin(sqrt({usual}))
            > ignoring (kind) 2.5 / sqrt({timely} >= {MIN_EVENTS})
            """,
        ),
        record(
            "ragmeter:events:healthy",
            f"""
            {o.series("ragmeter:events:recent", 'kind=~"empty|timely"')}
            unless ignoring (kind) {raised}
            unless ignoring (kind) {backlog(o)}
            """,
        ),
    ]


def metric_shares(o: Options) -> list[Rule]:
    """The share of events that each metric applies to, whether or not they are sampled."""
    share, usual, fallen, healthy = (
        o.series(f"ragmeter:metric_share:{name}")
        for name in ["recent", "usual", "fallen", "healthy"]
    )
    cheap, judged = (
        f"increase({o.series(f'ragmeter_{kind}_sums_total', measure='score', term=term)}"
        f"[{o.time(MINUTES)}])"
        for kind, term in [("score", "n"), ("judged", "eligible")]
    )
    timely = recent(o, "timely")
    week = f"{healthy}[{o.time(WEEK)}]"
    return [
        record(
            "ragmeter:metric_share:usual",
            # A low quantile, so that golden questions sent in batches set no expectation.
            f"quantile_over_time(0.1, {week})\nand count_over_time({week}) >= 4",
        ),
        record(
            "ragmeter:metric_share:recent",
            f"""
            (
              sum by ({METRIC}) (
                {cheap}
                or {judged}
              )
              or 0 * {usual}
            )
            / on ({PIPELINE}) group_left () (
              {timely} >= {MIN_EVENTS} unless ignoring (kind) {backlog(o)}
            )
            """,
        ),
        record(
            "ragmeter:metric_share:fallen",
            f"""
            {share} < {usual} / 2
            and {usual} * on ({PIPELINE}) group_left () {timely} >= {2 * MIN_EVENTS}
            """,
        ),
        record(
            "ragmeter:metric_share:healthy",
            # One sample for each span, which keeps the week quick to read.
            f"""
            ({share} unless {fallen})
            unless present_over_time({healthy}[{o.time(MINUTES - 0.5)}])
            """,
        ),
    ]
