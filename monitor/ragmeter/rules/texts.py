"""An alert's annotations, in Prometheus's template language or in Grafana's."""

import re
from collections.abc import Callable
from dataclasses import replace

from ragmeter.metrics.registry import metrics
from ragmeter.rules.alerts import Alert, Figure
from ragmeter.rules.options import Options

FORMATS = {
    "score": 'printf "%.2f"',
    "change": 'printf "%+.3f"',
    "number": 'printf "%.4g"',
    "count": 'printf "%.0f"',
    "percent": "humanizePercentage",
}
FIELD = re.compile(r"\{(\w+)(?::(\w+)|\.(\w+))?\}")
# A pipeline's name comes from events, and this goes into a command that people paste.
QUOTED_PIPELINE = """'{{ reReplaceAll "'" `'"'"'` $labels.pipeline }}'"""

# Writes a field of a figure's sample, given the figure's name and a pipeline such as `.Value`.
Dialect = Callable[[str, str], str]


def query(figure: Figure, alert: Alert, o: Options) -> str:
    series = o.imported(figure.name, **figure.labels)
    by = figure.by or alert.by
    return f"{figure.aggregate} by ({by}) ({series})" if figure.aggregate else series


def single_figures(alert: Alert) -> dict[str, Figure]:
    """The alert's figures, with one for each metric in place of a list. Grafana reads no list."""
    figures = {}
    for name, figure in alert.figures.items():
        if figure.each_metric:
            for metric in sorted(metrics()):
                figures[f"{name}_{metric}"] = replace(figure, labels={"metric": metric})
        else:
            figures[name] = figure
    return figures


def annotations(alert: Alert, o: Options, dialect: Dialect) -> dict[str, str]:
    def expand(field: re.Match[str]) -> str:
        name, number, label = field.groups()
        if number:
            return dialect(name, f".Value | {FORMATS[number]}")
        if label:
            return dialect(name, f".Labels.{label}")
        return QUOTED_PIPELINE if name == "quoted_pipeline" else f"{{{{ $labels.{name} }}}}"

    variables = "&".join(
        # `index` gives nothing for an absent label, where Grafana would write <no value>.
        f'var-{label}={{{{ index $labels "{label}" | urlquery }}}}'
        for label in ["namespace", "job", "pipeline"]
        if label in alert.by
    )
    return {
        "summary": FIELD.sub(expand, alert.summary),
        "description": FIELD.sub(expand, alert.description),
        "dashboard_url": f"{o.grafana_url}/d/{alert.dashboard}?{variables}",
        "runbook_url": f"{o.runbook_url}#{alert.name.lower()}",
    }


def _item(field: str) -> str:
    """One metric of a list, in parentheses after a space."""
    return " ({{ .Labels.metric }} {{ " + field + " }})"


def for_grafana(alert: Alert, o: Options) -> dict[str, str]:
    def dialect(name: str, field: str) -> str:
        if name == "value" or not alert.figures[name].each_metric:
            return f"{{{{ $values.{name}{field} }}}}"
        return "".join(
            f'{{{{ with $values.{each} }}}}{{{{ if index .Labels "metric" }}}}{_item(field)}'
            "{{ end }}{{ end }}"
            for each in single_figures(alert)
            if each.startswith(f"{name}_")
        )

    return annotations(alert, o, dialect)


def for_prometheus(alert: Alert, o: Options) -> dict[str, str]:
    def dialect(name: str, field: str) -> str:
        if name == "value":
            return f"{{{{ {field} }}}}"
        if alert.figures[name].each_metric:
            return f'{{{{ range sortByLabel "metric" ${name} }}}}{_item(field)}{{{{ end }}}}'
        return f"{{{{ range ${name} }}}}{{{{ {field} }}}}{{{{ end }}}}"

    def lookup(name: str, figure: Figure) -> str:
        labels = (figure.by or alert.by).split(", ")
        own = replace(o, selector=", ".join(f"{label}=%q" for label in labels))
        arguments = " ".join(f"$labels.{label}" for label in labels)
        return f"{{{{ ${name} := printf `{query(figure, alert, own)}` {arguments} | query -}}}}\n"

    lookups = "".join(lookup(name, figure) for name, figure in alert.figures.items())
    texts = annotations(alert, o, dialect)
    return texts | {"description": lookups + texts["description"]}
