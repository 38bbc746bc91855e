"""OAUTHBEARER against Apache Kafka, which verifies each token and hangs up when it ends."""

import base64
import os
import sys
import time
from urllib.parse import parse_qs, urlsplit

import jwt
import pytest

from ragmeter.app.checks.kafka import check_kafka
from ragmeter.settings import Settings
from ragmeter.settings.base import SettingsError
from ragmeter.settings.kafka import OAuthSettings
from ragmeter.sources.kafka.tokens import TokenError, Tokens
from tests.faults.traffic import Feeder, copies
from tests.servers.kafka import Kafka
from tests.servers.monitor import Monitor
from tests.servers.process import free_port, get, wait_for
from tests.servers.tokens import AUDIENCE, CLIENT, ISSUER, SECRET, TokenServer

WRONG = "wr0ng-and-never-shown"


@pytest.fixture(scope="module")
def tokens():
    with TokenServer() as server:
        yield server


@pytest.fixture(scope="module")
def broker(tmp_path_factory, tokens):
    address, package = f"127.0.0.1:{free_port()}", "org.apache.kafka.common.security.oauthbearer"
    own = "listener.name.oauth.oauthbearer.sasl"
    protocols = "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,OAUTH:SASL_PLAINTEXT"
    properties = {
        "listeners": lambda others: f"{others},OAUTH://{address}",
        "listener.security.protocol.map": protocols,
        "listener.name.oauth.sasl.enabled.mechanisms": "OAUTHBEARER",
        f"{own}.jaas.config": f"{package}.OAuthBearerLoginModule required;",
        f"{own}.server.callback.handler.class": f"{package}.OAuthBearerValidatorCallbackHandler",
        "sasl.oauthbearer.jwks.endpoint.url": tokens.url,
        "sasl.oauthbearer.expected.audience": AUDIENCE,
        "sasl.oauthbearer.expected.issuer": ISSUER,
        "sasl.oauthbearer.clock.skew.seconds": 0,
        "connections.max.reauth.ms": 3_600_000,
    }
    server = Kafka(tmp_path_factory.mktemp("oauth"), properties)
    server.command.insert(1, f"-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls={tokens.url}")
    with server:
        server.client().topic(name="retrieval-events")
        server.oauth = {"bootstrap_servers": address, "security_protocol": "SASL_PLAINTEXT"}
        yield server


def client_credentials(tokens):
    url = f"{tokens.url}/token"
    return {"token_url": url, "client_id": CLIENT, "client_secret": SECRET, "scope": AUDIENCE}


async def authentication(broker, oauth):
    settings = Settings.of({"kafka": broker.oauth | {"sasl": {"oauth": oauth}}}).kafka
    findings, cluster = await check_kafka(settings)
    return bool(cluster), findings[1].text


def test_the_monitor_outlives_its_tokens_and_the_token_server(
    broker, tokens, tmp_path, monkeypatch
):
    kafka = broker.client()
    topic, results = kafka.topic(2), kafka.topic()
    settings = {"results_topic": results, "sasl": {"oauth": client_credentials(tokens)}}
    monkeypatch.setattr(tokens, "lifetime", 5)

    def outlive_every_token():
        claims = jwt.decode(tokens.issued[-1], options={"verify_signature": False})
        wait_for(lambda: time.time() > claims["exp"] + 1)

    with (
        Monitor(tmp_path, kafka, topic, kafka=broker.oauth | settings) as monitor,
        Feeder(kafka, topic, 50) as feeder,
    ):
        monitor.wait_for_events(1)
        outlive_every_token()
        monitor.wait_for_events(feeder.sent + 1)
        monkeypatch.setattr(tokens, "down", True)
        wait_for(lambda: "the token server is unreachable" in monitor.log)
        tokens.down = False
        feeder.per_second = 0
        sent = feeder.settle()
        series = get(f"{monitor.url}/metrics")
        assert monitor.stop() == 0
    assert copies(kafka, results).keys() >= set(range(sent))
    assert not any(secret in monitor.log + series for secret in (SECRET, *tokens.issued))


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"extensions": {"logicalCluster": "lkc-1"}}, "monitor with OAUTHBEARER"),
        ({"client_secret": WRONG}, "the token server refused the request (invalid_client)"),
        ({"scope": "another-audience"}, "refused the token; check its expiry, issuer and audience"),
        ({"token_url": "{url}/page"}, "does not answer as OAuth does"),
        ({"ca_file": "absent.crt"}, "oauth.ca_file: expected certificates"),
    ],
)
async def test_check_names_the_cause(broker, tokens, change, said):
    oauth = client_credentials(tokens) | change
    oauth["token_url"] = oauth["token_url"].format(url=tokens.url)
    works, text = await authentication(broker, oauth)
    assert (works, said in text) == ("extensions" in change, True), text
    assert WRONG not in text


async def test_a_token_file_is_read_for_each_connection(broker, tokens, tmp_path):
    file = tmp_path / "token"
    assert "No such file" in (await authentication(broker, {"token_file": file}))[1]
    provider = Tokens(OAuthSettings(token_file=file))
    for token, said in [
        (tokens.issue(lifetime=-60), "refused the token"),
        (tokens.issue(), "the token file with OAUTHBEARER"),
    ]:
        file.write_text(f"{token}\n")
        assert await provider.token() == token
        assert said in (await authentication(broker, {"token_file": file}))[1]
    file.write_text('{"token": "private"}')
    with pytest.raises(TokenError, match="not a bearer token"):
        await provider.token()


async def test_msks_token_is_signed_with_the_sdks_credentials(monkeypatch, tmp_path):
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
        monkeypatch.setenv(name, str(tmp_path / "absent"))
    monkeypatch.setattr("ragmeter.sources.kafka.tokens.DEADLINE", 120)
    provider = Tokens(OAuthSettings(aws_region="eu-north-1"))
    with pytest.raises(TokenError, match="none were found"):
        await provider.token()
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "AKIDEXAMPLE")
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "made-up")
    url = urlsplit(base64.urlsafe_b64decode(await provider.token() + "==").decode())
    query = parse_qs(url.query)
    assert query["Action"] == ["kafka-cluster:Connect"]
    assert query["X-Amz-Credential"][0].split("/")[::2] == [
        "AKIDEXAMPLE",
        "eu-north-1",
        "aws4_request",
    ]
    monkeypatch.setitem(sys.modules, "aws_msk_iam_sasl_signer.MSKAuthTokenProvider", None)
    with pytest.raises(SettingsError, match=r"pip install '.\[aws\]'"):
        Tokens(OAuthSettings(aws_region="eu-north-1"))


@pytest.mark.parametrize(
    ("sasl", "said"),
    [
        ({"mechanism": "OAUTHBEARER"}, "needs oauth.token_url"),
        ({"oauth": {"token_file": "t", "aws_region": "r"}}, "exactly one"),
        ({"oauth": {"token_url": "https://id.example"}}, "go together"),
        ({"oauth": {"token_file": "t"}, "password": WRONG}, "either oauth"),
    ],
)
def test_settings_that_cannot_work(sasl, said):
    with pytest.raises(SettingsError, match=said):
        Settings.of({"kafka": {"sasl": sasl}})
