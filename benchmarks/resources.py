"""The monitor's memory and CPU, with each sampled scorer: the ground of the chart's `resources`."""

import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil

from benchmarks.workloads import default_reranker
from tests.corpora import make_events
from tests.servers.judge import ScriptedJudge
from tests.servers.kafka import Kafka
from tests.servers.monitor import RAGMETER, Monitor

EVENTS = 30_000
KIB = 1024 / 1e6


def peak_mb(process):
    status = Path(f"/proc/{process.pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * KIB


def command_peak_mb(*command):
    """Through a small parent, since a child's peak starts at its parent's size."""
    script = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], capture_output=True); "
        f"print(resource.getrusage({resource.RUSAGE_CHILDREN}).ru_maxrss)"
    )
    return int(subprocess.check_output([sys.executable, "-c", script, *command])) * KIB


def main():
    with (
        tempfile.TemporaryDirectory() as name,
        Kafka(Path(name)) as kafka,
        ScriptedJudge() as judge,
    ):
        client = kafka.client()
        topic, results = client.topic(), client.topic()
        client.send(topic, make_events("mtrag", EVENTS))
        reranker = {"reranker": default_reranker(Path(name))}
        groups = {
            "cheap": {"reranker": {"model": None}},
            "reranker": reranker,
            "reranker and judge": reranker | {"judge": judge.settings()},
        }
        for group, settings in groups.items():
            settings["kafka"] = {"group_id": group, "results_topic": results}
            with Monitor(Path(name), client, topic, **settings) as monitor:
                process = psutil.Process(monitor.process.pid)
                start = sum(process.cpu_times()[:2])
                monitor.wait_for_events(EVENTS, timeout=600)
                each = (sum(process.cpu_times()[:2]) - start) / EVENTS
                print(f"{group}: {start:.1f} CPU s to start, {each * 1000:.2f} CPU ms an event")
                print(f"  run: {peak_mb(process):.0f} MB")
            for command in ("check", "inspect", "explain"):
                peak = command_peak_mb(RAGMETER, command, *monitor.command[-2:])
                print(f"  {command}: {peak:.0f} MB")


if __name__ == "__main__":
    main()
