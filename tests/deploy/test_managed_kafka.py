"""OAUTHBEARER and the Schema Registry: from the chart's values to the settings that a pod loads."""

from pathlib import Path

import pytest

from ragmeter.settings import Settings, read_layers
from tests.deploy.chart import CHART, REQUIRED
from tests.deploy.node import Image, Pod

KEYS = "client-id client-secret login.crt username password token ca.crt tls.crt tls.key"
MANAGED = {"name": "managed"}
TOKEN_URL = {"token_url": "https://login.example/token"}
REGISTRY = {"schema_registry": {"url": "https://registry.example"}}


@pytest.fixture
def settings_with(cluster, tmp_path, monkeypatch):
    """Installs the chart. Each key of the Secret `managed` holds "the" and its own name."""

    def install(**values):
        namespace = cluster.namespace()
        secret = ["secret", "generic", "managed", f"-n={namespace}"]
        literals = (f"--from-literal={key}=the {key}" for key in KEYS.split())
        cluster.succeed("kubectl", "create", *secret, *literals)
        release = ["ragmeter", CHART, f"-n={namespace}", *REQUIRED, "--values=-"]
        cluster.succeed("helm", "install", *release, document=values)
        objects = cluster.objects(namespace, "deployment,configmap,secret")
        spec = objects["Deployment", "ragmeter"]["spec"]["template"]["spec"]
        env = Pod(Image(tmp_path), spec, objects, tmp_path).env
        for name, value in env.items():
            if name.startswith("RAGMETER_"):
                monkeypatch.setenv(name, value)
        return Settings.of(*read_layers(Path(env["RAGMETER_CONFIG"]), ()))

    return install


def test_client_credentials_and_a_registry_with_a_user(settings_with):
    kafka = {"topic": ["search", "support"], "sasl": {"oauth": TOKEN_URL}}
    entries = ["kafkaOauth", "schemaRegistryUser", "schemaRegistryCa", "schemaRegistryCertificate"]
    secrets = dict.fromkeys(entries, MANAGED) | {"kafkaOauthCa": MANAGED | {"key": "login.crt"}}
    settings = settings_with(config={"kafka": kafka, "events": REGISTRY}, secrets=secrets)
    oauth, registry = settings.kafka.sasl.oauth, settings.events.schema_registry
    assert (settings.kafka.sasl.method, settings.kafka.topic) == ("OAUTHBEARER", "search,support")
    assert (oauth.client_id, registry.username) == ("the client-id", "the username")
    assert oauth.client_secret.get_secret_value() == "the client-secret"
    assert registry.password.get_secret_value() == "the password"
    files = [oauth.ca_file, registry.ca_file, registry.cert_file, registry.key_file]
    names = ["login.crt", "ca.crt", "tls.crt", "tls.key"]
    assert [file.read_text() for file in files] == [f"the {name}" for name in names]
    assert sorted(registry.ca_file.parent.iterdir()) == [registry.ca_file], "only the keys in use"


def test_a_client_id_in_the_config_is_kept(settings_with):
    kafka = {"sasl": {"oauth": TOKEN_URL | {"client_id": "mine"}}}
    settings = settings_with(config={"kafka": kafka}, secrets={"kafkaOauth": MANAGED})
    assert settings.kafka.sasl.oauth.client_id == "mine"


def test_the_pods_own_token_and_a_registry_with_a_token(settings_with):
    settings = settings_with(
        config={"events": REGISTRY},
        secrets={"schemaRegistryToken": MANAGED},
        kafkaToken={"audience": "kafka"},
    )
    assert settings.kafka.sasl.oauth.token_file.read_text() == "a token for kafka"
    assert settings.events.schema_registry.token.get_secret_value() == "the token"
