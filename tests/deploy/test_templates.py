"""What the chart renders, and what it refuses."""

import json
import re
import subprocess
import tomllib

import pytest
import yaml

from helm import values_schema
from ragmeter.metrics.registry import metrics
from ragmeter.settings import Settings
from ragmeter.settings.base import SettingsError
from tests.deploy.chart import CHART, EVERYTHING, REQUIRED, helm, render
from tests.paths import ROOT
from tests.servers.process import program

OPERATOR = "--set=prometheus.operator=true"
ALL_ON = f"--values={EVERYTHING}"
SECRET = "never-shown"


def rules_of(objects, name="ragmeter"):
    return rules_in(objects["PrometheusRule", name]["spec"])


def rules_in(file):
    return [rule for group in file["groups"] for rule in group["rules"]]


def settings_of(objects):
    return Settings.of(yaml.safe_load(objects["ConfigMap", "ragmeter"]["data"]["ragmeter.yaml"]))


def test_the_schema_is_current():
    written = (CHART / "values.schema.json").read_text()
    assert written == values_schema.render(), "run `python helm/values_schema.py`"


def test_the_chart_lints_and_names_this_version():
    run = helm("lint", "--strict", CHART, *REQUIRED, OPERATOR, ALL_ON)
    assert run.returncode == 0, run.stdout
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"] == version


@pytest.mark.parametrize(
    ("assignment", "said"),
    [
        ("image.repository=", "set image.repository"),
        ("config.kafka.bootstrap_servers=null", "bootstrap_servers"),
        ("config.kafka.topc=events", "topc"),
        ("config.scoring.thresholds.context_precison.floor=0.4", "context_precison"),
        ("config.judge.usd_per_day=lots", "usd_per_day"),
        ("replica=2", "replica"),
        ("prometheus.scrapeInterval=5m", "scrapeInterval"),
        ("alerts.minDrop=5", "minDrop"),
        ("alerts.overrides.RagmeterDrift.for=5m", "there are RagmeterPrecisionDrift"),
        (f"config.kafka.sasl.password={SECRET}", "kept in a Secret"),
        (f"config.kafka.tls.key_password={SECRET}", "kept in a Secret"),
        (f"config.kafka.sasl.oauth.client_secret={SECRET}", "kept in a Secret"),
        (f"config.events.schema_registry.password={SECRET}", "kept in a Secret"),
        (f"config.events.schema_registry.token={SECRET}", "kept in a Secret"),
        (f"env.OPENAI_API_KEY={SECRET}", "kept in a Secret"),
    ],
)
def test_a_wrong_value_stops_the_install(assignment, said):
    run = helm("template", CHART, *REQUIRED, f"--set={assignment}")
    assert run.returncode == 1
    assert said in run.stderr
    assert SECRET not in run.stderr


def test_settings_arrive_as_they_were_typed():
    prompt = 'Is it "useful"?\n  {{ not a template }}: yes # no\n'
    scoring = {"top_k": 10_000_000, "thresholds": {"context_precision": {"floor": None}}}
    config = {"scoring": scoring, "judge": {"model": "m", "prompt": prompt}}
    flags = ["judge.sample_rate=0.5", "kafka.bootstrap_servers={a:1,b:2}", "kafka.group_id=7"]
    settings = settings_of(render(*(f"--set=config.{f}" for f in flags), values={"config": config}))
    config["judge"]["sample_rate"] = 0.5
    assert settings == Settings.of(
        config, {"kafka": {"bootstrap_servers": "a:1,b:2", "group_id": "7"}}
    )
    assert settings.scoring.thresholds_of(metrics()["context_precision"], None).floor is None
    (container,) = render(ALL_ON)["Deployment", "ragmeter"]["spec"]["template"]["spec"][
        "containers"
    ]
    assert {"name": "OTEL_BSP_MAX_QUEUE_SIZE", "value": "1000000"} in container["env"]


def test_the_rules_pass_promtool_with_their_templates_intact(tmp_path):
    objects = render(OPERATOR, ALL_ON, "--set=alerts.via=prometheus")
    file = tmp_path / "rules.yaml"
    file.write_text(yaml.safe_dump(objects["PrometheusRule", "ragmeter"]["spec"]))
    subprocess.run([program("promtool", "prometheus"), "check", "rules", file], check=True)
    assert not re.search(r"__[A-Z_]+__", file.read_text())
    assert "0.08" in file.read_text()
    alerts = {rule["alert"]: rule for rule in rules_of(objects) if "alert" in rule}
    plain = yaml.safe_load((ROOT / "grafana/generated/prometheus-alerts.yaml").read_text())
    kept = [rule for rule in rules_in(plain) if rule["alert"] != "RagmeterEventsLate"]
    assert list(alerts) == [rule["alert"] for rule in kept]
    for rule in kept:
        for part in ("summary", "description"):
            assert alerts[rule["alert"]]["annotations"][part] == rule["annotations"][part]
    drift, silence = alerts["RagmeterPrecisionDrift"], alerts["RagmeterNoEvents"]
    assert drift["labels"] == {"severity": "critical", "team": "search", "cost": "$5"}
    assert drift["annotations"]["dashboard_url"].startswith("https://grafana.example/d/")
    assert drift["annotations"]["runbook_url"].startswith("https://wiki.example/ragmeter#")
    assert silence["labels"] == {"severity": "critical", "team": "ingest", "cost": "$5"}
    assert silence["for"] == "30m"


def test_alerts_in_grafana_replace_those_in_prometheus():
    objects = render(OPERATOR, ALL_ON)
    assert all("record" in rule for rule in rules_of(objects))
    provisioning = objects["ConfigMap", "ragmeter-alerts"]
    assert provisioning["metadata"]["labels"]["grafana_alert"] == "1"
    (file,) = map(yaml.safe_load, provisioning["data"].values())
    rules = {rule["title"]: rule for rule in rules_in(file)}
    assert "RagmeterEventsLate" not in rules
    assert len(file["deleteRules"]) == 1
    silence = rules["RagmeterNoEvents"]
    assert silence["labels"] == {"severity": "critical", "team": "ingest", "cost": "$$5"}
    assert silence["data"][0]["datasourceUid"] == "mimir"


@pytest.mark.parametrize("via", ["prometheus", "grafana"])
def test_every_alert_can_be_switched_off(via):
    names = [rule["alert"] for rule in rules_of(render(OPERATOR)) if "alert" in rule]
    overrides = {name: {"enabled": False} for name in names}
    objects = render(OPERATOR, values={"alerts": {"via": via, "overrides": overrides}})
    assert all("record" in rule for rule in rules_of(objects))
    assert all(group["rules"] for group in objects["PrometheusRule", "ragmeter"]["spec"]["groups"])
    if via == "grafana":
        (file,) = map(yaml.safe_load, objects["ConfigMap", "ragmeter-alerts"]["data"].values())
        assert (file["groups"], len(file["deleteRules"])) == ([], len(names))


def test_without_a_cluster_no_hook_could_delete_the_alerts():
    assert "post-delete" not in helm("template", CHART, *REQUIRED, ALL_ON).stdout


def test_the_dashboards_are_unchanged():
    objects = render()
    for name in ("quality", "health"):
        dashboard, file = objects["ConfigMap", f"ragmeter-{name}"], f"ragmeter-{name}.json"
        assert dashboard["metadata"]["labels"]["grafana_dashboard"] == "1"
        source = (CHART / "files/dashboards" / file).read_text()
        assert json.loads(dashboard["data"][file]) == json.loads(source)


def test_releases_share_no_series_or_rule_and_in_one_namespace_no_group():
    uids, groups = [], []
    releases = [("one", "a"), ("one", "b"), ("x" * 52 + "1", "a"), ("x" * 52 + "2", "a")]
    for release, namespace in releases:
        objects = render(OPERATOR, ALL_ON, f"--namespace={namespace}", release=release)
        (job,) = (name for kind, name in objects if kind == "Service")
        assert max(len(name) for _, name in objects) <= 63
        (file,) = map(yaml.safe_load, objects["ConfigMap", f"{job}-alerts"]["data"].values())
        alerts = rules_in(file)
        uids += [rule["uid"] for rule in alerts]
        queries = [step["model"].get("expr", "") for rule in alerts for step in rule["data"]]
        queries += [rule["expr"] for rule in rules_of(objects, job)]
        after_names = re.findall(r"\b(?:ragmeter[_:][\w:]+|up\b)(.*?}|)", "\n".join(queries))
        assert len(after_names) > 100
        assert all(s.startswith(f'{{job="{job}", namespace="{namespace}"') for s in after_names)
        settings = yaml.safe_load(objects["ConfigMap", job]["data"]["ragmeter.yaml"])
        groups += [settings["kafka"]["group_id"]] if namespace == "a" else []
    assert len(set(uids)) == len(uids)
    assert max(map(len, uids)) <= 40
    assert len(set(groups)) == len(groups) == 3


def test_an_image_tag_may_be_all_digits():
    pod = render("--set=image.tag=1234567")["Deployment", "ragmeter"]["spec"]["template"]["spec"]
    assert pod["containers"][0]["image"].endswith(":1234567")


@pytest.mark.parametrize("label", ["namespace", "service", "endpoint", "pod", "container"])
def test_a_label_that_the_operator_overwrites_is_refused(label):
    with pytest.raises(SettingsError, match=f"such as {label}_name"):
        Settings.of({"prometheus": {"labels": [label]}})


def test_the_cpu_request_covers_the_reranker():
    objects = render()
    (container,) = objects["Deployment", "ragmeter"]["spec"]["template"]["spec"]["containers"]
    cores = int(container["resources"]["requests"]["cpu"].removesuffix("m")) / 1000
    assert cores == pytest.approx(settings_of(objects).reranker.cpu + 0.1)


def test_the_reranker_can_be_switched_off():
    assert settings_of(render("--set=config.reranker.model=null")).reranker.model is None
    off = {"config": {"reranker": {"model": None}}}
    assert settings_of(render(values=off)).reranker.model is None


def test_every_object_fits_the_annotation_that_kubectl_apply_keeps():
    objects = render(OPERATOR, "--namespace=" + "n" * 40, release="r" * 40)
    objects |= render(OPERATOR, "--set=alerts.via=grafana")
    assert max(len(json.dumps(one)) for one in objects.values()) < 256 * 1024
