"""The alerts, defined once for Prometheus and for Grafana."""

from dataclasses import dataclass, field

from ragmeter.rules.options import DAY, INSTALL, METRIC, PIPELINE, Options
from ragmeter.rules.segment_means import SEGMENT
from ragmeter.rules.shape import SHAPE
from ragmeter.rules.traffic import MIN_EVENTS, MINUTES


@dataclass(frozen=True)
class Figure:
    """A number for an alert's description: one series for each alert, whenever that fires."""

    name: str
    labels: dict[str, str] = field(default_factory=dict)
    aggregate: str = ""
    # The labels that find it, where these are fewer than the alert's.
    by: str = ""
    # It has a series for each metric, and the text lists them all.
    each_metric: bool = False


@dataclass(frozen=True)
class Alert:
    """In the texts, {x} is a label, and {x:format} or {x.label} describes a figure or `value`."""

    name: str
    by: str
    expr: str
    summary: str
    description: str
    figures: dict[str, Figure] = field(default_factory=dict)
    hold_minutes: int = 5
    severity: str = "warning"
    dashboard: str = "ragmeter-health"


def events(kind: str, by: str = "") -> Figure:
    return Figure("ragmeter:events:recent", {"kind": kind}, "sum", by)


def report(name: str) -> dict[str, Figure]:
    figures = ["baseline", "recent", "events"]
    return {figure: Figure(f"ragmeter:{name}:report", {"figure": figure}) for figure in figures}


def quality_alerts(o: Options) -> list[Alert]:
    inspect = "See the worst retrievals with: ragmeter inspect --pipeline={quoted_pipeline}"
    explain = "Find the cause with: ragmeter explain --pipeline={quoted_pipeline}"
    drift = report("drift") | {"changes": Figure("ragmeter:drift:change", each_metric=True)}
    fell = (
        "In pipeline {pipeline}, the mean {recent.measure} of {recent.metric} fell from "
        "{baseline:score} to {recent:score}, on {events:count} events in {recent.window}. "
        "Change in each score:{changes:change}. "
    )

    def raised(name: str, by: str) -> str:
        return f"count by ({by}) ({o.imported(name)} > 0)"

    return [
        Alert(
            "RagmeterPrecisionDrift",
            by=PIPELINE,
            expr=f"{o.imported('ragmeter:drift:retrieval')} > 0",
            summary="Retrieval got worse in pipeline {pipeline}.",
            description=fell + explain,
            figures=drift,
            hold_minutes=0,
            severity="critical",
            dashboard="ragmeter-quality",
        ),
        Alert(
            "RagmeterAnswersChanged",
            by=PIPELINE,
            expr=o.imported("ragmeter:drift:answers"),
            summary="The answers changed in pipeline {pipeline}, while its retrieval held.",
            description=fell + "Look for a new generator or prompt. " + explain,
            figures=drift,
            # Time for the question side to follow, if retrieval is the cause after all.
            hold_minutes=10,
            dashboard="ragmeter-quality",
        ),
        Alert(
            "RagmeterRetrievalShapeChanged",
            by=SHAPE,
            expr=raised("ragmeter:shape:state", SHAPE),
            summary="The {measure} of retrievals changed in pipeline {pipeline}.",
            description=(
                "In pipeline {pipeline}, the mean {measure} went from {baseline:number} to "
                "{recent:number}, on {events:count} events in {recent.window}. " + explain
            ),
            figures=report("shape"),
            hold_minutes=0,
            dashboard="ragmeter-quality",
        ),
        Alert(
            "RagmeterSegmentDrift",
            by=SEGMENT,
            expr=raised("ragmeter:segment:state", SEGMENT),
            summary="Retrieval fell behind for {label} {value} in pipeline {pipeline}.",
            description=(
                "In pipeline {pipeline}, the mean of {recent.metric} for {label} {value} is "
                "{recent:score}, where the {recent.against} would suggest {baseline:score}, on "
                "{events:count} events in {recent.window}. " + explain
            ),
            figures=report("segment"),
            hold_minutes=0,
            dashboard="ragmeter-quality",
        ),
        Alert(
            "RagmeterPrecisionBelowThreshold",
            by=METRIC,
            expr=f"max by ({METRIC}) ({o.imported('ragmeter:floor:report', figure='recent')})",
            summary="{metric} is below its floor in pipeline {pipeline}.",
            description=(
                "In pipeline {pipeline}, the mean of {metric} is {value:score}, below its floor "
                "of {floor:score}, on {events:count} events in {events.window}. " + inspect
            ),
            figures={
                "floor": Figure("ragmeter_score_threshold", {"kind": "floor"}, "max"),
                "events": Figure("ragmeter:floor:report", {"figure": "events"}),
            },
            dashboard="ragmeter-quality",
        ),
        Alert(
            "RagmeterEmptyRetrievalsRising",
            by=PIPELINE,
            expr=o.imported("ragmeter:empty_share:raised"),
            summary="More retrievals come back empty in pipeline {pipeline}.",
            description=(
                "In pipeline {pipeline}, the share of empty retrievals rose from {usual:percent} "
                f"to {{value:percent}}, on {{read:count}} events in {MINUTES}m. " + explain
            ),
            figures={"usual": Figure("ragmeter:empty_share:usual"), "read": events("timely")},
            dashboard="ragmeter-quality",
        ),
    ]


def silence_alerts(o: Options) -> list[Alert]:
    """For each way in which scores can stop while retrieval goes on."""

    def count(kind: str, by: str = PIPELINE) -> str:
        return f"sum by ({by}) ({o.imported('ragmeter:events:recent', kind=kind)})"

    def most_events(kind: str) -> str:
        return f"{count(kind)} / ({count('read')} >= {MIN_EVENTS}) > 0.5"

    def gauge(aggregate: str, name: str) -> str:
        return f"{aggregate} by ({INSTALL}) ({o.series(name)})"

    failed, judged = count("failed", INSTALL), count("judged", INSTALL)
    up, lag = o.series("up"), o.series("ragmeter_consumer_lag_records")
    consumed = f"increase({o.series('ragmeter_records_total')}[{o.time(5)}])"
    return [
        Alert(
            "RagmeterNoEvents",
            by=PIPELINE,
            expr=f"""
                {o.imported("ragmeter:events:usual", 'pipeline!="_unknown"')} >= {MIN_EVENTS}
                and {count("read")} == 0
                and on ({INSTALL}) {up} == 1
                """,
            summary="Pipeline {pipeline} has stopped sending events.",
            description=(
                "Events from pipeline {pipeline} fell from the {value:count} in "
                f"{MINUTES}m that are usual at this hour to none, so its retrieval is not watched."
            ),
            hold_minutes=15,
        ),
        Alert(
            "RagmeterEventsUnscorable",
            by=PIPELINE,
            expr=most_events("unscorable"),
            summary="Most events from pipeline {pipeline} cannot be scored.",
            description=(
                "In pipeline {pipeline}, {value:percent} of {read:count} events in "
                f"{MINUTES}m lacked the fields for any metric. `ragmeter check` says which."
            ),
            figures={"read": events("read")},
        ),
        Alert(
            "RagmeterMetricStopped",
            by=METRIC,
            expr=f"""
                {o.imported("ragmeter:metric_share:fallen")}
                unless on ({PIPELINE}) {most_events("unscorable")}
                """,
            summary="{metric} no longer covers the events of pipeline {pipeline}.",
            description=(
                "In pipeline {pipeline}, the share of events that {metric} applies to fell from "
                f"{{usual:percent}} to {{value:percent}}, on {{read:count}} events in {MINUTES}m. "
                "`ragmeter check` says which fields are missing."
            ),
            figures={
                "usual": Figure("ragmeter:metric_share:usual"),
                "read": events("timely", PIPELINE),
            },
            hold_minutes=10,
        ),
        Alert(
            "RagmeterEventsLate",
            by=PIPELINE,
            expr=most_events("late"),
            summary="Most events from pipeline {pipeline} arrive too late to count.",
            description=(
                "In pipeline {pipeline}, {value:percent} of {read:count} events in "
                f"{MINUTES}m were older than kafka.max_event_age, so quality alerts ignore them."
            ),
            figures={"read": events("read")},
            hold_minutes=15,
        ),
        Alert(
            "RagmeterEventsInvalid",
            by=INSTALL,
            expr=f"({count('invalid', INSTALL)} >= 5) / {count('read', INSTALL)} > 0.05",
            summary="Records on the topic are being refused.",
            description=(
                f"{{value:percent}} of {{read:count}} records in {MINUTES}m were not valid "
                "events. `ragmeter check` says why."
            ),
            figures={"read": events("read")},
        ),
        Alert(
            "RagmeterJudgeFailing",
            by=INSTALL,
            expr=f"""
                {judged} and (
                  ({failed} >= 3) / ({failed} + {judged}) > 0.25
                  or {gauge("max", "ragmeter_judge_paused")} == 1
                )
                """,
            summary="The judge is failing.",
            description=(
                "The judge gave verdicts on {value:count} of the {sampled:count} events sampled "
                f"in {MINUTES}m. `ragmeter check` tries it and shows the error."
            ),
            figures={"sampled": events("sampled")},
            hold_minutes=10,
        ),
        Alert(
            "RagmeterConsumerBehind",
            by=INSTALL,
            expr=f"""
                sum by ({INSTALL}) (max by ({INSTALL}, topic, partition) ({lag}))
                > (sum by ({INSTALL}) ({consumed}) or 0 * sum by ({INSTALL}) ({lag}))
                """,
            summary="ragmeter is not keeping up with its topic.",
            description="{value:count} records are waiting, more than ragmeter read in 5m.",
            hold_minutes=10,
        ),
        Alert(
            "RagmeterBrokerUnreachable",
            by=INSTALL,
            expr=f"count by ({INSTALL}) ({o.series('ragmeter_broker_up')} == 0)",
            summary="ragmeter cannot reach Kafka.",
            description="Kafka does not answer {value:count} of ragmeter's replicas.",
        ),
        Alert(
            "RagmeterGoldenSetBroken",
            by=INSTALL,
            expr=f"count by ({INSTALL}) ({o.series('ragmeter_golden_set_ok')} == 0)",
            summary="The golden set's file is broken.",
            description=(
                "{value:count} of ragmeter's replicas cannot read all of the golden set's file. "
                "The log says why."
            ),
        ),
        Alert(
            "RagmeterMonitorDown",
            by=INSTALL,
            expr=f"""
                max by ({INSTALL}) (present_over_time({up}[{o.time(DAY)}]))
                unless on ({INSTALL}) {up} == 1
                or absent_over_time({up}[{o.time(DAY)}])
                """,
            summary="ragmeter is down.",
            description="Prometheus reaches no replica of ragmeter, so retrieval is not watched.",
            severity="critical",
        ),
    ]


def alerts(o: Options) -> list[Alert]:
    return quality_alerts(o) + silence_alerts(o)
