"""compose.yaml, as far as it can be checked without a container engine."""

import subprocess
import sys

import yaml

from tests.paths import ROOT
from tests.servers.monitor import Monitor
from tests.servers.process import Server, free_port, program, wait_for
from tests.servers.prometheus import tool

SERVICES = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]


def mounted(service, root):
    """Lays out the service's mounts under `root`, and gives the file of each path inside."""
    for volume in SERVICES[service]["volumes"]:
        source, target, mode = volume.split(":")
        assert mode == "ro"
        link = root / target.lstrip("/")
        link.parent.mkdir(parents=True, exist_ok=True)
        link.symlink_to((ROOT / source).resolve(strict=True))
    return lambda path: root / path.lstrip("/")


def config_file(service, root):
    return mounted(service, root)(SERVICES[service]["command"][0].removeprefix("--config.file="))


def test_compose_accepts_it():
    compose = program("docker-compose", "kubernetes")
    subprocess.run([compose, "config", "--quiet"], cwd=ROOT, check=True)


def test_ports_are_on_loopback_and_images_are_pinned():
    for service in SERVICES.values():
        assert all(port.startswith("127.0.0.1:") for port in service.get("ports", []))
        assert "build" in service or service["image"].count(".") == 2


def test_prometheus_loads_its_rules_and_finds_the_other_services(tmp_path):
    file = config_file("prometheus", tmp_path)
    output = subprocess.check_output([tool("promtool"), "check", "config", file], text=True)
    assert "2 rule files found" in output
    config = yaml.safe_load(file.read_text())
    for section in config["scrape_configs"] + config["alerting"]["alertmanagers"]:
        (target,) = section["static_configs"][0]["targets"]
        name, port = target.split(":")
        assert SERVICES[name]["ports"][0].endswith(f":{port}")


def test_alertmanager_accepts_its_settings(tmp_path):
    amtool = program("amtool", "prometheus")
    subprocess.run([amtool, "check-config", config_file("alertmanager", tmp_path)], check=True)


def test_grafana_is_given_its_dashboards_and_trace_links(tmp_path):
    inside = mounted("grafana", tmp_path)

    def provisioned(kind):
        return yaml.safe_load(inside(f"/etc/grafana/provisioning/{kind}/ragmeter.yaml").read_text())

    (provider,) = provisioned("dashboards")["providers"]
    files = set(inside(provider["options"]["path"]).glob("*.json"))
    home = SERVICES["grafana"]["environment"]["GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH"]
    assert len(files) == 2
    assert inside(home) in files
    (source,) = provisioned("datasources")["datasources"]
    assert source["jsonData"]["exemplarTraceIdDestinations"][0]["name"] == "trace_id"


def test_the_traffic_degrades_and_recovers_under_the_monitors_settings(kafka, collector, tmp_path):
    topic, traffic = kafka.topic(), SERVICES["traffic"]
    given = SERVICES["monitor"]["environment"]
    env = {name: str(value) for name, value in given.items() if value is not None}
    env |= {
        "RAGMETER_KAFKA__BOOTSTRAP_SERVERS": kafka.address,
        "RAGMETER_HTTP__HOST": "127.0.0.1",
        "OTEL_EXPORTER_OTLP_ENDPOINT": collector.endpoints["http"],
    }
    command = [sys.executable, *traffic["entrypoint"][1:], kafka.address, *traffic["command"][1:]]
    command += ["--topic", topic, "--healthy", "2s", "--bad", "2s", "--rate", "100"]
    with Monitor(tmp_path, kafka, topic, env) as monitor, Server(command, tmp_path, lambda: True):

        def total(part, version):
            labels = {"metric": "overlap_context_utilization", "index_version": version}
            name = {"count": "label_scores_total", "sum": "label_score_sum_total"}[part]
            return monitor.total(name, pipeline="support", **labels)

        wait_for(lambda: total("count", "v2") > 50)
        healthy = total("count", "v1")
        wait_for(lambda: total("count", "v1") > healthy + 50)
        assert total("sum", "v1") / total("count", "v1") > 0.8
        assert total("sum", "v2") / total("count", "v2") < 0.7
        wait_for(collector.spans)
        # The rules count a repeated question for less, and a few fixed ones for nothing.
        of = {"pipeline": "support", "metric": "overlap_context_utilization"}
        events = wait_for(lambda: (count := monitor.total("score_count", **of)) > 500 and count)
        assert monitor.total("distinct_sums_total", measure="score", term="n", **of) > events / 2


def test_traffic_names_a_broker_that_is_not_there():
    broker = f"127.0.0.1:{free_port()}"
    command = [sys.executable, "-m", "ragmeter.app.traffic", broker]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert done.stderr.startswith(f"Error: cannot send to retrieval-events at {broker}"), (
        done.stderr
    )
