"""The seventeen rules of grafana/dashboard-linter. Each yields the places that break it."""

import json
import re
import subprocess

from tests.dashboards.viewer import LABEL_VALUES, fill, panels, variables
from tests.servers.prometheus import tool

DATASOURCE = {"type": "prometheus", "uid": "${datasource}"}
# The ids in Grafana's unit picker that these dashboards may use.
UNITS = {"none", "short", "percentunit", "s", "bytes", "cps", "reqps", "currencyUSD"}
UNITS |= {"dateTimeFromNow"}
KEYWORDS = {"and", "or", "unless", "bool"}
GROUPING = re.compile(r"\b(by|without|on|ignoring|group_left|group_right) \([^)]*\)")
SELECTOR = re.compile(r'(?<![\w$.])([A-Za-z_][\w:]*)(?![\w:]| ?\()(?:\{([^}]*)\})?|"[^"]*"')

# The one exemption, from target-instance-rule. Rules add up replicas before they estimate or
# alert, so these series have no instance, and a filter on it would match nothing.
WITHOUT_INSTANCE = re.compile(r"ragmeter:.+|ALERTS|ALERTS_FOR_STATE")


def targets(board):
    return [(panel["title"], target) for panel in panels(board) for target in panel["targets"]]


def queries(board):
    annotations = [(each["name"], each) for each in board["annotations"].get("list", [])]
    return [(place, query["expr"]) for place, query in targets(board) + annotations]


def selectors(expr):
    """The name and the matchers of each."""
    bare = GROUPING.sub("()", expr)
    found = SELECTOR.findall(bare)
    return [(name, matchers.split(", ")) for name, matchers in found if name not in {"", *KEYWORDS}]


def unparsed(board, exprs):
    values = dict.fromkeys(variables(board), "x")
    values |= dict.fromkeys(["window", "__rate_interval", "__range"], "5m")
    rules = [{"record": "x", "expr": fill(expr, values)} for expr in exprs]
    command = [tool("promtool"), "check", "rules", "--lint=none", "/dev/stdin"]
    file = json.dumps({"groups": [{"name": "x", "rules": rules}]})
    check = subprocess.run(command, input=file, capture_output=True, text=True)
    return [check.stderr] if check.returncode else []


def query_variables(board):
    return [variable for variable in variables(board).values() if variable["type"] == "query"]


def template_datasource(board):
    wanted = {"type": "datasource", "query": "prometheus", "label": "Data source"}
    if not wanted.items() <= variables(board).get("datasource", {}).items():
        yield "datasource"


def _template(board, name):
    wanted = {"type": "query", "label": name.title(), "multi": True, "allValue": ".+"}
    if not (wanted | {"datasource": DATASOURCE}).items() <= variables(board).get(name, {}).items():
        yield name


def template_job(board):
    return _template(board, "job")


def template_instance(board):
    return _template(board, "instance")


def template_label_promql(board):
    calls = [LABEL_VALUES.fullmatch(variable["query"]) for variable in query_variables(board)]
    return unparsed(board, [call[1] for call in calls]) if all(calls) else ["not label_values"]


def template_on_time_change_reload(board):
    return [variable["name"] for variable in query_variables(board) if variable["refresh"] != 2]


def panel_datasource(board):
    return [panel["title"] for panel in panels(board) if panel["datasource"] != DATASOURCE]


def panel_title_description(board):
    return [panel["id"] for panel in panels(board) if not (panel["title"] and panel["description"])]


def panel_units(board):
    return [p["title"] for p in panels(board) if p["fieldConfig"]["defaults"]["unit"] not in UNITS]


def panel_no_targets(board):
    return [panel["title"] for panel in panels(board) if not panel["targets"]]


def target_promql(board):
    return unparsed(board, [expr for _, expr in queries(board)])


def target_logql(board):
    """It and the rule on Loki's ranges hold for as long as no query goes to Loki."""
    return [place for place, target in targets(board) if target["datasource"] != DATASOURCE]


def target_rate_interval(board):
    for place, expr in queries(board):
        if set(re.findall(r"\bi?rate\([^[]*\[(.*?)\]", expr)) - {"$__rate_interval"}:
            yield place


def lacking(board, matcher, exempt=lambda _: False):
    for place, expr in queries(board):
        for name, matchers in selectors(expr):
            if matcher not in matchers and not exempt(name):
                yield place, name


def target_job(board):
    return lacking(board, 'job=~"$job"')


def target_instance(board):
    return lacking(board, 'instance=~"$instance"', WITHOUT_INSTANCE.fullmatch)


def target_counter_agg(board):
    for place, expr in queries(board):
        for function in re.findall(r"(\w+\()?\b\w+_total\b", expr):
            if function not in ("rate(", "irate(", "increase("):
                yield place


def uneditable(board):
    return ["editable"] if board["editable"] else []


RULES = {
    "template-datasource-rule": template_datasource,
    "template-job-rule": template_job,
    "template-instance-rule": template_instance,
    "template-label-promql-rule": template_label_promql,
    "template-on-time-change-reload-rule": template_on_time_change_reload,
    "panel-datasource-rule": panel_datasource,
    "panel-title-description-rule": panel_title_description,
    "panel-units-rule": panel_units,
    "panel-no-targets-rule": panel_no_targets,
    "target-promql-rule": target_promql,
    "target-logql-rule": target_logql,
    "target-logql-auto-rule": target_logql,
    "target-rate-interval-rule": target_rate_interval,
    "target-job-rule": target_job,
    "target-instance-rule": target_instance,
    "target-counter-agg-rule": target_counter_agg,
    "uneditable-dashboard": uneditable,
}
