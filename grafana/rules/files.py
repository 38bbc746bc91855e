"""The rule files for Prometheus, and the alert provisioning for Grafana."""

import json
import zlib

import yaml
from grafana_foundation_sdk.builders import alerting, expr, prometheus
from grafana_foundation_sdk.cog.encoder import JSONEncoder
from grafana_foundation_sdk.models.alerting import RelativeTimeRange

from grafana.rules import drift, estimate, floor, texts, traffic
from grafana.rules.alerts import Alert, alerts
from grafana.rules.options import Options, Rule, tidy

HEADER = "# Written by `python -m grafana.rules`. Edit grafana/rules/ instead.\n"


def group(o: Options, name: str, minutes: float, rules: list[Rule]) -> dict[str, object]:
    return {"name": f"{o.name}.{name}", "interval": o.time(minutes), "rules": rules}


def recording_rules(o: Options) -> dict[str, object]:
    # One group, because each of these reads what the ones before it have just written.
    parts = [estimate.window_sums, drift.baseline, estimate.estimates, drift.drift, floor.floor]
    scores = [rule for part in parts for rule in part(o)]
    events = traffic.counts(o) + traffic.empty_retrievals(o) + traffic.metric_shares(o)
    return {"groups": [group(o, "scores", 1, scores), group(o, "traffic", 1, events)]}


def prometheus_alerts(o: Options) -> dict[str, object]:
    rules: list[Rule] = [
        {
            "alert": alert.name,
            "expr": tidy(alert.expr),
            "for": o.time(alert.hold_minutes),
            "labels": {"severity": alert.severity},
            "annotations": texts.for_prometheus(alert, o),
        }
        for alert in alerts(o)
    ]
    return {"groups": [group(o, "alerts", 0.5, rules)]}


def grafana_rule(alert: Alert, o: Options) -> Rule:
    queries = {"value": tidy(alert.expr)} | {
        name: texts.query(figure, alert, o) for name, figure in alert.figures.items()
    }
    steps = [
        alerting.Query(name)
        .datasource_uid(o.datasource_uid)
        .relative_time_range(RelativeTimeRange(600, 0))
        .model(prometheus.Dataquery().ref_id(name).expr(query).instant())
        for name, query in queries.items()
    ]
    # As in Prometheus, every series that the query returns is an alert, even at 0.
    firing = expr.TypeMath().ref_id("firing").expression("is_number($value)")
    steps.append(alerting.Query("firing").datasource_uid("__expr__").model(firing))
    # The SDK's own rule has the shape of Grafana's HTTP API, which differs from that of its files.
    return {
        "uid": f"{o.name}-{zlib.crc32(alert.name.encode()):08x}",
        "title": alert.name,
        "condition": "firing",
        "data": json.loads(JSONEncoder().encode([step.build() for step in steps])),
        "for": o.time(alert.hold_minutes),
        "noDataState": "OK",
        "execErrState": "Error",
        "labels": {"severity": alert.severity},
        "annotations": texts.for_grafana(alert, o),
    }


def grafana_alerts(o: Options) -> dict[str, object]:
    rules = [grafana_rule(alert, o) for alert in alerts(o)]
    place = {"orgId": 1, "folder": o.name}
    return {"apiVersion": 1, "groups": [place | group(o, "alerts", 0.5, rules)]}


class Dumper(yaml.SafeDumper):
    """Writes queries and templates as blocks, where nothing that replaces a token needs quoting."""

    def represent_text(self, text: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", text, "|" if "{" in text else None)


Dumper.add_representer(str, Dumper.represent_text)


def render(o: Options) -> dict[str, str]:
    """Each file's text by its name."""
    documents = {
        "recording-rules.yaml": recording_rules(o),
        "prometheus-alerts.yaml": prometheus_alerts(o),
        "grafana-alerts.yaml": grafana_alerts(o),
    }
    return {
        name: HEADER + yaml.dump(document, Dumper=Dumper, sort_keys=False)
        for name, document in documents.items()
    }
