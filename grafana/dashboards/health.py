"""Monitor health: whether ragmeter itself is keeping up, and what its judge costs."""

from grafana_foundation_sdk.builders.dashboard import Row
from grafana_foundation_sdk.models.dashboard import Dashboard

from grafana.dashboards.board import Board, any_of, firing_alerts, instance, variable
from grafana.dashboards.panels import figure, graph, light, steps
from grafana.dashboards.promql import (
    across,
    gauge,
    per_second,
    quantiles,
    rate,
    scraped,
)
from grafana.dashboards.sampled import NO_JUDGE, PIPELINE, judge, reranker

DOWN = "No replica is reporting"


def health() -> Dashboard:
    board = Board("ragmeter-health", "Whether ragmeter is keeping up, and what its judge costs.")
    board.with_variable(instance())
    board.with_variable(any_of(variable("pipeline", scraped("ragmeter_events_total"))))
    for section in (_now, _stream, reranker, judge, _process):
        section(board)
    return board.build()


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
            gauge("min", "broker_up"),
            {0: ("Unreachable", "red"), 1: ("Connected", "green")},
            empty=DOWN,
        ),
        light(
            "Schema Registry",
            "While the registry is away, consumption waits.",
            gauge("min", "schema_registry_up"),
            {0: ("Unreachable", "red"), 1: ("Not waiting", "green")},
            empty="None: set events.schema_registry.url",
        ),
        light(
            "Output topics",
            "While the results or dead-letter topic refuses records, consumption waits.",
            gauge("max", "output_blocked"),
            {0: ("Not blocked", "green"), 1: ("Blocked", "red")},
            empty=DOWN,
        ),
        light(
            "Judge",
            "While its provider is down, the judge is paused and only probes are sent.",
            gauge("max", "judge_paused"),
            {0: ("Running", "green"), 1: ("Paused", "red")},
            empty=NO_JUDGE,
        ),
        light(
            "Golden set",
            "While its file is broken, the last good golden set stays in use.",
            gauge("min", "golden_set_ok"),
            {0: ("Broken", "red"), 1: ("Loaded", "green")},
            empty="None: set scoring.golden_set",
        ),
    )
    board.line(5, firing_alerts())


def _stream(board: Board) -> None:
    board.with_row(Row("Stream"))
    lag = gauge("max", "consumer_lag_records", by="topic, partition")
    board.line(
        8,
        graph(
            "Throughput",
            "Records a second. An unscorable event lacks the fields for every metric; an invalid "
            "record is not an event.",
            {"{{outcome}}": per_second("events", PIPELINE, by="outcome")},
            unit="cps",
            empty=DOWN,
        ),
        graph(
            "Lag",
            "Records not yet scored, in all partitions and in the one furthest behind.",
            {"all partitions": across("sum", lag), "worst partition": across("max", lag)},
            unit="short",
            empty="No partition is assigned",
        ).axis_soft_max(10),
        graph(
            "Event age",
            "Time from an event's timestamp to its score.",
            quantiles("event_age_seconds"),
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
            {"{{metric}}: {{reason}}": per_second("skips", PIPELINE, by="metric, reason")},
            unit="cps",
            empty="Nothing was skipped",
        ),
        graph(
            "Refusals by reason",
            "Records that are not events. `ragmeter check` shows what is wrong with them.",
            {"{{reason}}": per_second("refusals", by="reason")},
            unit="cps",
            empty="Nothing was refused",
        ),
        graph(
            "Events that alerts miss",
            "Late events are older than `kafka.max_event_age`. Expired records left the topic "
            "unread. Past a label's limit of values, events are counted under `_other`.",
            {
                "late": per_second("late_events", PIPELINE),
                "expired": per_second("expired_records"),
                "too many values of {{label}}": per_second("label_overflow", by="label"),
            },
            unit="cps",
            empty=DOWN,
        ).axis_soft_max(1),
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
            {"{{outcome}}": per_second("spans", by="outcome")},
            unit="cps",
            empty="No spans: set OTEL_EXPORTER_OTLP_ENDPOINT",
        ),
    )
