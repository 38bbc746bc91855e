"""The committed dashboards, as files."""

import json
import re
from collections import Counter

import jsonschema
import pytest
import yaml

from grafana.dashboards.__main__ import FOLDERS, render
from ragmeter.metrics.registry import metrics
from tests.corpora import shared
from tests.dashboards import linter
from tests.dashboards.viewer import BOARDS, HEALTH, QUALITY, panels, variables
from tests.paths import ROOT

every_board = pytest.mark.parametrize("board", BOARDS.values(), ids=BOARDS)

# For each rule, an edit of the JSON that breaks it.
BREAKS = {
    "template-datasource-rule": ('"name": "datasource"', '"name": "source"'),
    "template-job-rule": ('"label": "Job"', '"label": "job"'),
    "template-instance-rule": ('"allValue": ".+"', '"allValue": ".*"'),
    "template-label-promql-rule": ("label_values(ragmeter_build_info,", "label_values(a b,"),
    "template-on-time-change-reload-rule": ('"refresh": 2', '"refresh": 1'),
    "panel-datasource-rule": ("${datasource}", "prometheus"),
    "panel-title-description-rule": ('"title": "Lag"', '"title": ""'),
    "panel-units-rule": ('"unit": "s"', '"unit": "seconds"'),
    "panel-no-targets-rule": ('"targets": [', '"targets": [], "were": ['),
    "target-promql-rule": ("sum by", "sum bye"),
    "target-logql-rule": ('"type": "prometheus"', '"type": "loki"'),
    "target-logql-auto-rule": ('"type": "prometheus"', '"type": "loki"'),
    "target-rate-interval-rule": ("$__rate_interval", "5m"),
    "target-job-rule": ("(up{", "(up or up{"),
    "target-instance-rule": (r", instance=~\"$instance\"", ""),
    "target-counter-agg-rule": ("increase(", "max_over_time("),
    "uneditable-dashboard": ('"editable": false', '"editable": true'),
}


@pytest.mark.parametrize("folder", FOLDERS, ids=["grafana", "helm", "wheel"])
def test_committed_files_are_fresh(folder):
    committed = {file.name: file.read_text() for file in folder.iterdir()}
    assert committed == render(), "run `python -m grafana.dashboards`"


@every_board
def test_fits_grafanas_schema(board):
    schema = json.loads(shared("data/schemas/grafana_dashboard.jsonschema.json").read_text())
    jsonschema.validate(board, schema)


@every_board
@pytest.mark.parametrize("rule", linter.RULES)
def test_keeps_the_linters_rule(board, rule):
    assert not list(linter.RULES[rule](board))


@pytest.mark.parametrize("rule", linter.RULES)
def test_the_rule_can_fail(rule):
    broken = json.loads(json.dumps(HEALTH).replace(*BREAKS[rule]))
    assert list(linter.RULES[rule](broken))


@every_board
def test_panels_fill_the_grid_without_overlap(board):
    cells = Counter(
        (place["x"] + x, place["y"] + y)
        for place in (panel["gridPos"] for panel in board["panels"])
        for x in range(place["w"])
        for y in range(place["h"])
    )
    height = 1 + max(y for _, y in cells)
    assert cells == Counter((x, y) for x in range(24) for y in range(height))
    assert len({panel["id"] for panel in board["panels"]}) == len(board["panels"])


def test_the_first_screen_says_whether_it_is_fine():
    # About 20 rows of the grid fit a laptop's screen.
    first = [p["title"] for p in panels(QUALITY) if p["gridPos"]["y"] + p["gridPos"]["h"] <= 20]
    assert first == ["Status", "Scores now", "Firing alerts", "Every pipeline", "$metric"]


@every_board
def test_every_query_keeps_to_one_namespace(board):
    assert not list(linter.lacking(board, 'namespace="$namespace"'))


@every_board
def test_no_users_value_reaches_markdown_or_html(board):
    assert "text" not in {panel["type"] for panel in panels(board)}
    rendered = [panel["description"] for panel in panels(board)]
    for annotation in board["annotations"].get("list", []):
        rendered += [annotation.get(key, "") for key in ("titleFormat", "textFormat", "tagKeys")]
    assert not [text for text in rendered if "$" in text or "{{" in text]


@every_board
def test_overrides_name_series_that_the_panel_draws(board):
    for panel in panels(board):
        legends = {target["legendFormat"] for target in panel["targets"]}
        names = {legend.replace("{{metric}}", metric) for legend in legends for metric in metrics()}
        for override in panel["fieldConfig"]["overrides"]:
            assert set(override["matcher"]["options"]["names"]) <= names, panel["title"]


def test_alerts_link_to_dashboards_and_variables_that_exist():
    file = yaml.safe_load((ROOT / "grafana/generated/prometheus-alerts.yaml").read_text())
    links = [r["annotations"]["dashboard_url"] for group in file["groups"] for r in group["rules"]]
    assert links
    for link in links:
        board = BOARDS[re.search(r"/d/([\w-]+)", link)[1]]
        linked = set(re.findall(r"var-(\w+)", link))
        assert {"job", "namespace"} <= linked <= variables(board).keys()
