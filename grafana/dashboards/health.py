"""Monitor health: whether ragmeter itself is keeping up, and what its judge costs."""

from grafana_foundation_sdk.builders.dashboard import Row
from grafana_foundation_sdk.models.dashboard import Dashboard

from grafana.dashboards.board import Board, any_of, firing_alerts, instance, variable
from grafana.dashboards.panels import Queries, dashed, figure, graph, light, steps
from grafana.dashboards.promql import across, increase, rate, ratio, scraped

PIPELINE = 'pipeline=~"$pipeline"'
DOWN = "No replica is reporting"
NO_JUDGE = "No judge: set judge.model"
NO_CALLS = "No judge calls: set judge.model, or wait for a sampled event"


def health() -> Dashboard:
    board = Board("ragmeter-health", "Whether ragmeter is keeping up, and what its judge costs.")
    board.with_variable(instance())
    board.with_variable(any_of(variable("pipeline", scraped("ragmeter_events_total"))))
    for section in (_now, _stream, _judge, _process):
        section(board)
    return board.build()


def _gauge(aggregate: str, name: str, *matchers: str, by: str = "") -> str:
    return across(aggregate, scraped(f"ragmeter_{name}", *matchers), by)


def _rate(counter: str, *matchers: str, by: str = "") -> str:
    return rate(f"ragmeter_{counter}_total", *matchers, by=by)


def _quantiles(histogram: str) -> Queries:
    buckets = rate(f"ragmeter_{histogram}_bucket", by="le")
    levels = {"median": 0.5, "95th percentile": 0.95}
    return {name: f"histogram_quantile({q}, {buckets}) >= 0" for name, q in levels.items()}


def _now(board: Board) -> None:
    board.line(
        4,
        figure(
            "Replicas up",
            "Replicas that answered Prometheus's last scrape.",
            {"{{job}}": across("sum", scraped("up"))},
            unit="none",
            empty="None",
        ).thresholds(steps("red", {1: "green"})),
        light(
            "Kafka",
            "Whether the broker answers every replica.",
            _gauge("min", "broker_up"),
            {0: ("Unreachable", "red"), 1: ("Connected", "green")},
            empty=DOWN,
        ),
        light(
            "Output topics",
            "While the results or dead-letter topic refuses records, consumption waits.",
            _gauge("max", "output_blocked"),
            {0: ("Not blocked", "green"), 1: ("Blocked", "red")},
            empty=DOWN,
        ),
        light(
            "Judge",
            "While its provider is down, the judge is paused and only probes are sent.",
            _gauge("max", "judge_paused"),
            {0: ("Running", "green"), 1: ("Paused", "red")},
            empty=NO_JUDGE,
        ),
        light(
            "Golden set",
            "While its file is broken, the last good golden set stays in use.",
            _gauge("min", "golden_set_ok"),
            {0: ("Broken", "red"), 1: ("Loaded", "green")},
            empty="None: set scoring.golden_set",
        ),
        widths=(4, 5, 5, 5, 5),
    )
    board.line(5, firing_alerts())


def _stream(board: Board) -> None:
    board.with_row(Row("Stream"))
    lag = _gauge("max", "consumer_lag_records", by="topic, partition")
    board.line(
        8,
        graph(
            "Throughput",
            "Records a second. An unscorable event lacks the fields for every metric; an invalid "
            "record is not an event.",
            {"{{outcome}}": _rate("events", PIPELINE, by="outcome")},
            unit="cps",
            empty=DOWN,
        ),
        graph(
            "Lag",
            "Records not yet read, in all partitions and in the one furthest behind.",
            {"all partitions": across("sum", lag), "worst partition": across("max", lag)},
            unit="short",
            empty="No partition is assigned",
        ).axis_soft_max(10),
        graph(
            "Event age",
            "Time from an event's timestamp to its score.",
            _quantiles("event_age_seconds"),
            unit="s",
            empty="No events",
        ),
    )
    board.line(
        8,
        graph(
            "Skips by reason",
            "Metrics that events did not get. Traffic without references always skips the metrics "
            "that need them, so look for a change.",
            {"{{metric}}: {{reason}}": _rate("skips", PIPELINE, by="metric, reason")},
            unit="cps",
            empty="Nothing was skipped",
        ),
        graph(
            "Refusals by reason",
            "Records that are not events. `ragmeter check` shows what is wrong with them.",
            {"{{reason}}": _rate("refusals", by="reason")},
            unit="cps",
            empty="Nothing was refused",
        ),
        graph(
            "Events that alerts miss",
            "Late events are older than `kafka.max_event_age`. Expired records left the topic "
            "unread. Past a label's limit of values, events are counted under `_other`.",
            {
                "late": _rate("late_events", PIPELINE),
                "expired": _rate("expired_records"),
                "too many values of {{label}}": _rate("label_overflow", by="label"),
            },
            unit="cps",
            empty=DOWN,
        ).axis_soft_max(1),
    )


def _judge(board: Board) -> None:
    board.with_row(Row("Judge"))
    hits, calls = _rate("judge_cache_hits"), _rate("judge_calls")
    board.line(
        8,
        graph(
            "Sample rate",
            "An event's chance of being judged, which follows the budget.",
            {"{{pipeline}}": _gauge("avg", "judge_sample_ratio", PIPELINE, by="pipeline")},
            unit="percentunit",
            empty=NO_JUDGE,
        ),
        graph(
            "Sampled events a minute",
            "Against `judge.events_per_minute`. An event is shed for want of allowance, of room in "
            "the queue or of a working provider.",
            {
                "{{outcome}}": f"60 * {_rate('judge_events', PIPELINE, by='outcome')}",
                "budget": _gauge("sum", "judge_budget_events_per_minute"),
            },
            unit="short",
            empty=NO_JUDGE,
        ).with_override(*dashed("budget", "red")),
        graph(
            "Spend in 24 hours",
            "Dollars spent in the 24 hours before each moment, against `judge.usd_per_day`.",
            {
                "spent": increase("ragmeter_judge_spend_usd_total", over="24h"),
                "budget": _gauge("sum", "judge_budget_usd_per_day"),
            },
            unit="currencyUSD",
            empty=NO_JUDGE,
        ).with_override(*dashed("budget", "red")),
    )
    board.line(
        8,
        graph(
            "Judge latency",
            "Time per request to the model.",
            _quantiles("judge_call_duration_seconds"),
            unit="s",
            empty=NO_CALLS,
        ),
        graph(
            "Cache hits",
            "The share of requests that the verdict cache saved.",
            {"saved": ratio(hits, f"{hits} + {calls}")},
            unit="percentunit",
            empty=NO_CALLS,
        ).max(1),
        graph(
            "Requests and failures",
            "Requests to the model, retries included, and those that gave no verdict, by cause.",
            {"requests": calls, "failed: {{cause}}": _rate("judge_failures", by="cause")},
            unit="reqps",
            empty=NO_JUDGE,
        ),
        graph(
            "Tokens",
            "Tokens a second that the judge read and wrote.",
            {"{{type}}": _rate("judge_tokens", by="type")},
            unit="cps",
            empty=NO_JUDGE,
        ),
    )


def _process(board: Board) -> None:
    board.with_row(Row("Process"))
    board.line(
        8,
        graph(
            "CPU",
            "Each replica's main process, as a share of one core. Near 100%, add a replica.",
            {"{{instance}}": rate("process_cpu_seconds_total", by="instance")},
            unit="percentunit",
            empty=DOWN,
        ),
        graph(
            "Memory",
            "The resident memory of each replica's main process.",
            {"{{instance}}": across("max", scraped("process_resident_memory_bytes"), "instance")},
            unit="bytes",
            empty=DOWN,
        ),
        graph(
            "Spans",
            "Spans exported, and those dropped, by cause.",
            {"{{outcome}}": _rate("spans", by="outcome")},
            unit="cps",
            empty="No spans: set OTEL_EXPORTER_OTLP_ENDPOINT",
        ),
    )
