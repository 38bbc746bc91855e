"""Helm against a real API server. The tests without the operator's CRDs come first."""

import pytest
import yaml

from tests.corpora import shared
from tests.deploy.chart import CHART, EVERYTHING, REQUIRED
from tests.servers.kubernetes import TENANT

GROUP = "monitoring.coreos.com"
KINDS = "deployment,service,configmap,poddisruptionbudget,networkpolicy"
OPERATOR_KINDS = "servicemonitor,prometheusrule"
ALL_ON = f"--values={EVERYTHING}"
STACK = {"matchLabels": {"release": "stack"}}
PROMETHEUS_CRD = f"""
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {{name: prometheuses.{GROUP}}}
spec:
  group: {GROUP}
  scope: Namespaced
  names: {{kind: Prometheus, plural: prometheuses}}
  versions:
    - name: v1
      served: true
      storage: true
      schema: {{openAPIV3Schema: {{type: object, x-kubernetes-preserve-unknown-fields: true}}}}
"""


def install(namespace, *flags):
    return "helm", "upgrade", "--install", "ragmeter", CHART, f"-n={namespace}", *REQUIRED, *flags


def pod_template(cluster, namespace):
    return cluster.objects(namespace, "deployment")["Deployment", "ragmeter"]["spec"]["template"]


def uninstall(cluster, namespace, kinds):
    """For a release whose alerts are in Grafana."""
    cluster.succeed("helm", "uninstall", "ragmeter", f"-n={namespace}")
    assert list(cluster.objects(namespace, kinds)) == [("ConfigMap", "ragmeter-alerts")]


def test_life_without_the_operator(cluster):
    namespace = cluster.namespace()
    assert "WARNING: no ServiceMonitor" in cluster.succeed(*install(namespace))
    first = pod_template(cluster, namespace)
    assert first["spec"]["automountServiceAccountToken"] is False
    assert first["spec"]["enableServiceLinks"] is False
    assert first["spec"]["containers"][0]["securityContext"]["readOnlyRootFilesystem"]
    cluster.succeed(*install(namespace, "--set=alerts.minDrop=0.1"))
    assert pod_template(cluster, namespace) == first
    cluster.succeed(*install(namespace, "--set=config.scoring.top_k=5"))
    assert pod_template(cluster, namespace) != first
    cluster.succeed(*install(namespace, ALL_ON))
    assert len({kind for kind, _ in cluster.objects(namespace, KINDS)}) == 5
    uninstall(cluster, namespace, KINDS)


def provisioned(cluster, namespace):
    """The uids that the files which a sidecar finds in the namespace create, and delete."""
    created, deleted = set(), set()
    for one in cluster.objects(namespace, "configmap").values():
        if "grafana_alert" in one["metadata"]["labels"]:
            for file in map(yaml.safe_load, one["data"].values()):
                created |= {r["uid"] for group in file.get("groups", ()) for r in group["rules"]}
                deleted |= {rule["uid"] for rule in file.get("deleteRules", ())}
    return created, deleted


def test_grafana_is_told_to_delete_the_rules_that_a_release_gives_up(cluster):
    namespace, grafana = cluster.namespace(), cluster.namespace()
    there, via = f"--set=grafana.namespace={grafana}", "--set=alerts.via=grafana"
    cluster.succeed(*install(namespace, there))
    assert provisioned(cluster, grafana) == (set(), set())
    assert "sidecar" not in cluster.succeed(*install(namespace, there, via))
    rules, deleted = provisioned(cluster, grafana)
    assert len(rules) > 10
    assert not deleted
    cluster.succeed("helm", "uninstall", "ragmeter", f"-n={namespace}")
    assert provisioned(cluster, grafana) == (set(), rules)
    cluster.succeed(*install(namespace, there, via))
    assert provisioned(cluster, grafana) == (rules, set())
    cluster.succeed(*install(namespace, there))
    assert provisioned(cluster, grafana) == (set(), rules)

    # A release of the same name in another namespace has its own ConfigMaps there.
    cluster.succeed(*install(cluster.namespace(), there, via))
    others, deleted = provisioned(cluster, grafana)
    assert (len(others - rules), deleted) == (len(rules), rules)


def test_a_users_own_configmap_of_alerts_is_left_alone(cluster):
    namespace = cluster.namespace()
    own = ["configmap", "ragmeter-alerts", "--from-literal=rules.yaml=mine", f"-n={namespace}"]
    cluster.succeed("kubectl", "create", *own)
    cluster.succeed(*install(namespace))
    kept = cluster.objects(namespace, "configmap")["ConfigMap", "ragmeter-alerts"]
    assert kept["data"] == {"rules.yaml": "mine"}


def test_the_notes_say_where_the_sidecar_searches(cluster):
    notes = cluster.succeed(*install(cluster.namespace(), "--set=alerts.via=grafana"))
    assert "--set grafana.namespace=" in notes


def test_pod_security_would_object(cluster):
    unsafe = "--set=securityContext.allowPrivilegeEscalation=true"
    assert "would violate PodSecurity" in cluster.run(*install(cluster.namespace(), unsafe)).stderr


@pytest.fixture(scope="module")
def operator(cluster):
    files = [shared(f"data/schemas/{GROUP}_{kind}s.yaml") for kind in OPERATOR_KINDS.split(",")]
    texts = [*(file.read_text() for file in files), PROMETHEUS_CRD]
    definitions = [yaml.load(text, yaml.CSafeLoader) for text in texts]
    whole = {"apiVersion": "v1", "kind": "List", "items": definitions}
    assert not cluster.run("kubectl", "create", "--filename=-", document=whole).returncode
    cluster.succeed("kubectl", "wait", "--for=condition=Established", "crd", "--all")


def add_prometheus(cluster, **spec):
    metadata = {"name": "main", "namespace": "default"}
    cluster.apply(
        {"apiVersion": f"{GROUP}/v1", "kind": "Prometheus", "metadata": metadata, "spec": spec}
    )


def own_labels(cluster, namespace):
    return {
        kind: {k: v for k, v in one["metadata"]["labels"].items() if "kubernetes.io" not in k}
        for (kind, _), one in cluster.objects(namespace, OPERATOR_KINDS).items()
    }


def test_life_with_the_operator(cluster, operator):
    namespace = cluster.namespace()
    # Without namespace selectors, it looks only in its own namespace.
    add_prometheus(cluster, serviceMonitorSelector=STACK, ruleSelector=STACK)
    assert cluster.succeed(*install(namespace)).count("WARNING: found no Prometheus") == 2
    assert own_labels(cluster, namespace) == {"ServiceMonitor": {}, "PrometheusRule": {}}

    role = {"matchExpressions": [{"key": "role", "operator": "In", "values": ["rules"]}]}
    monitors = {"serviceMonitorSelector": STACK, "serviceMonitorNamespaceSelector": {}}
    add_prometheus(cluster, **monitors, ruleSelector=role, ruleNamespaceSelector=STACK)
    notes = cluster.succeed(*install(namespace))
    assert "Prometheus default/main selects the ServiceMonitor." in notes
    assert "WARNING: Prometheus default/main selects the PrometheusRule only if" in notes
    found = {"ServiceMonitor": {"release": "stack"}, "PrometheusRule": {"role": "rules"}}
    assert own_labels(cluster, namespace) == found

    assert "Prometheus" not in cluster.succeed(*install(namespace, ALL_ON))
    assert own_labels(cluster, namespace) == {
        key: {"release": "stack", "tier": "1"} for key in found
    }
    objects = cluster.objects(namespace, "service,servicemonitor")
    service, monitor = objects["Service", "ragmeter"], objects["ServiceMonitor", "ragmeter"]["spec"]
    pod = pod_template(cluster, namespace)
    assert monitor["selector"]["matchLabels"].items() <= service["metadata"]["labels"].items()
    assert service["spec"]["selector"].items() <= pod["metadata"]["labels"].items()
    assert monitor["endpoints"][0]["port"] == service["spec"]["ports"][0]["name"]
    uninstall(cluster, namespace, f"{KINDS},{OPERATOR_KINDS}")


def test_a_user_who_is_confined_to_a_namespace(cluster, operator):
    namespace = cluster.namespace()
    binding = ["rolebinding", TENANT, "--clusterrole=cluster-admin", f"--user={TENANT}"]
    cluster.succeed("kubectl", "create", *binding, f"--namespace={namespace}")
    command = install(namespace, f"--kube-as-user={TENANT}")
    assert "set prometheus.labels or prometheus.discover=false" in cluster.run(*command).stderr
    cluster.succeed(*command, "--set=prometheus.labels.release=stack")
