"""Which status a pipeline shows when several conditions hold, in Prometheus's engine."""

import json
import subprocess

from tests.dashboards.viewer import QUALITY, fill, panels
from tests.servers.prometheus import tool

# From the least urgent to the most, with the series that adds each.
CONDITIONS = {
    "No scores": "events:recent{%s}",
    "Learning": 'score:count{%s, window="15m"}',
    "Steady": "drift:detectable_drop{%s}",
    "Answers changed": "drift:answers{%s}",
    "Shape changed": 'shape:state{%s, measure="chunk_count"}',
    "Segment behind": 'segment:state{%s, label="tenant", value="a"}',
    "Below floor": "floor:report{%s}",
    "Drifting": "drift:retrieval{%s}",
}


def test_the_most_urgent_condition_is_the_status(tmp_path):
    (panel,) = (panel for panel in panels(QUALITY) if panel["title"] == "Status")
    options = panel["fieldConfig"]["defaults"]["mappings"][0]["options"]
    keys = {shown["text"]: int(key) for key, shown in options.items()}
    assert keys.keys() == CONDITIONS.keys()
    expr = fill(panel["targets"][0]["expr"], {"job": "j", "namespace": "", "pipeline": "p"})
    labels = 'job="j", pipeline="p"'
    series, expectations = [], []
    for minute, (status, name) in enumerate(CONDITIONS.items()):
        # A state is 0 while all is well, and any other series is absent.
        before = "0 " if name.startswith(("shape", "segment", "drift:retrieval")) else "_ "
        series.append({"series": f"ragmeter:{name % labels}", "values": before * minute + "1x9"})
        sample = {"labels": f"{{{labels}}}", "value": keys[status]}
        expectations.append({"expr": expr, "eval_time": f"{minute}m", "exp_samples": [sample]})
    test = {"interval": "1m", "input_series": series, "promql_expr_test": expectations}
    (tmp_path / "test.yaml").write_text(json.dumps({"tests": [test]}))
    subprocess.run([tool("promtool"), "test", "rules", tmp_path / "test.yaml"], check=True)
