"""Draws docs/drop.png from the quality dashboard's queries: `python -m docs.pictures.drop`.

It runs the traffic of compose.yaml through Kafka, the monitor and Prometheus, ten times as fast.
"""

import sys
import tempfile
import time
from pathlib import Path

from matplotlib.figure import Figure

from benchmarks.workloads import default_reranker
from ragmeter.rules.options import Options
from tests.dashboards.viewer import QUALITY, Viewer, rule_files
from tests.servers.kafka import Kafka
from tests.servers.monitor import Monitor
from tests.servers.process import Server, wait_for
from tests.servers.prometheus import Prometheus

RULES = Options(speed=10)
HEALTHY, BAD, AFTER = 30, 15, 20
METRIC = "reranker_context_relevance"
BLUE, RED = "#3274d9", "#e02f44"


def run(folder):
    """The trend's lines and the alert's times, in the rules' minutes since the first event."""
    with Kafka(folder) as broker:
        topic = broker.client().topic()
        traffic = [sys.executable, "-m", "ragmeter.app.traffic", broker.address, "--topic", topic]
        traffic += ["--healthy", RULES.time(HEALTHY), "--bad", RULES.time(BAD)]
        traffic += ["--rate", 10 * RULES.speed]
        with (
            Monitor(folder, broker, topic, reranker=default_reranker(folder)) as monitor,
            Prometheus(folder, [monitor.address], rule_files(folder, RULES)) as prometheus,
            Server(traffic, folder, lambda: True),
        ):
            wait_for(lambda: monitor.total("events_total"))
            start = time.time()
            time.sleep((HEALTHY + BAD) * 60 / RULES.speed)
            for alert in prometheus.api("alerts")["alerts"]:  # the README quotes the page
                print(alert["labels"]["alertname"], alert["annotations"]["description"])
            time.sleep(AFTER * 60 / RULES.speed)
            chosen = {"pipeline": "support", "metric": METRIC, "window": "5m"}
            view = Viewer(prometheus, RULES, QUALITY, start, time.time(), **chosen)
            alert = view.lines("Firing alerts")["RagmeterPrecisionDrift support"]
            lines = view.lines("$metric") | {"alert": alert}
    return {
        name: ([(moment - start) * RULES.speed / 60 for moment in line], list(line.values()))
        for name, line in lines.items()
    }


def draw(lines):
    figure = Figure((9, 3.8), dpi=160, layout="constrained")
    axes = figure.subplots()
    firing, _ = lines["alert"]
    print(f"The alert fired from minute {firing[0]:.1f} to {firing[-1]:.1f}.")
    axes.plot(*lines["mean"], color=BLUE, label="5-minute mean")
    interval = (*lines["lower 95%"], lines["upper 95%"][1])
    axes.fill_between(*interval, color=BLUE, alpha=0.25, linewidth=0, label="95% interval")
    axes.plot(*lines["baseline"], "--", color="0.3", linewidth=1, label="baseline")
    axes.plot(*lines["floor"], "--", color=RED, linewidth=1, label="floor")
    alert = {"color": RED, "alpha": 0.1, "linewidth": 0}
    axes.axvspan(firing[0], firing[-1], **alert, label="RagmeterPrecisionDrift firing")
    for minute, event in {HEALTHY: "bad index", HEALTHY + BAD: "rolled back"}.items():
        axes.axvline(minute, color="0.5", linewidth=0.8)
        axes.text(minute - 0.5, 0.04, event, color="0.3", ha="right")
    axes.set(xlim=(0, HEALTHY + BAD + AFTER), ylim=(0, 1), xlabel="minutes")
    axes.set_title(f"{METRIC} of the pipeline support", loc="left")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside lower center", ncols=5, frameon=False)
    return figure


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        draw(run(Path(temporary))).savefig(Path(__file__).parents[1] / "drop.png")
