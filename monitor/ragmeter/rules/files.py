"""The rule files for Prometheus, and the alert provisioning for Grafana."""

import zlib
from pathlib import Path

import yaml

from ragmeter.rules import drift, estimate, floor, segment_means, segments, shape, texts, traffic
from ragmeter.rules.alerts import Alert, alerts
from ragmeter.rules.options import Options, Rule, tidy

HEADER = "# Written by `ragmeter rules`. Edits here are lost when it runs again.\n"


def group(o: Options, name: str, minutes: float, rules: list[Rule]) -> dict[str, object]:
    return {"name": f"{o.name}.{name}", "interval": o.time(minutes), "rules": rules}


def recording_rules(o: Options) -> dict[str, object]:
    """Within a group, each rule reads what the ones before it have just written.

    Mimir allows 20 rules in a group.
    """
    groups = {
        "scores": estimate.rules(o),
        "drift": drift.rules(o),
        "floor": floor.rules(o),
        "shape": shape.rules(o),
        "segment_means": segment_means.rules(o),
        "segments": segments.rules(o),
        "traffic": traffic.counts(o) + traffic.empty_retrievals(o) + traffic.metric_shares(o),
    }
    return {"groups": [group(o, name, 1, rules) for name, rules in groups.items()]}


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


def grafana_queries(alert: Alert, o: Options) -> dict[str, str]:
    """The alert's own query, as `value`, and one for each figure in its texts.

    Grafana gives an alert the figures whose labels include its own or lie within them, `__name__`
    among them, so that label is dropped. It also resolves the alert if any query finds nothing,
    so a missing figure is NaN.
    """
    queries = {"value": f"max without () (\n{alert.expr.strip()}\n)"}
    for name, figure in texts.single_figures(alert).items():
        by = figure.by or alert.by
        queries[name] = f"""
            max without () ({texts.query(figure, alert, o)})
            or on ({by}) NaN * max by ({by}) (
              {alert.expr.strip()}
            )
            """
    return {name: tidy(query) for name, query in queries.items()}


def grafana_rule(alert: Alert, o: Options) -> Rule:
    steps: list[dict[str, object]] = [
        {
            "refId": name,
            "datasourceUid": o.datasource_uid,
            "relativeTimeRange": {"from": 600, "to": 0},
            "model": {"refId": name, "expr": query, "instant": True, "range": False},
        }
        for name, query in grafana_queries(alert, o).items()
    ]
    # As in Prometheus, every series that the query returns is an alert, even at 0.
    firing = {"refId": "firing", "type": "math", "expression": "is_number($value)"}
    steps.append({"refId": "firing", "datasourceUid": "__expr__", "model": firing})
    return {
        "uid": f"{o.name}-{zlib.crc32(alert.name.encode()):08x}",
        "title": alert.name,
        "condition": "firing",
        "data": steps,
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


def write(folder: Path, o: Options) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for name, text in render(o).items():
        (folder / name).write_text(text, encoding="utf-8")
