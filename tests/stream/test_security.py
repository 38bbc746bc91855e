"""Each kind of security against Apache Kafka, and what is said when it is set wrongly."""

import asyncio
import shutil
import socket
import ssl
import subprocess

import pytest
from aiokafka import AIOKafkaClient
from aiokafka.errors import KafkaError

from ragmeter.settings import Settings, read_layers
from ragmeter.settings.base import SettingsError
from ragmeter.sources.kafka.connection import client_options
from ragmeter.sources.kafka.diagnosis import diagnose
from tests.servers.monitor import Monitor
from tests.servers.process import free_port, get, wait_for
from tests.servers.secure_kafka import PASSWORD, USER, SecureKafka

EVENT = {"retrieved_context_ids": ["a"], "reference_context_ids": ["a"]}
WRONG = "wr0ng-and-never-shown"
TRUST = {"ca_file": "ca.crt"}
CLIENT = TRUST | {"cert_file": "client.crt", "key_file": "client.key"}
STRANGER = TRUST | {"cert_file": "stranger.crt", "key_file": "stranger.key"}
CLEAR = {"security_protocol": "SASL_PLAINTEXT"}


def login(mechanism="SCRAM-SHA-512", password=PASSWORD):
    return {"sasl": {"mechanism": mechanism, "username": USER, "password": password}}


@pytest.fixture(scope="module")
def broker(tmp_path_factory):
    with SecureKafka(tmp_path_factory.mktemp("secure")) as server:
        server.client().topic(name="retrieval-events")
        yield server


@pytest.fixture(autouse=True)
def among_the_certificates(broker, monkeypatch):
    monkeypatch.chdir(broker.folder)


def kafka_settings(address, given):
    return Settings.of({"kafka": {"bootstrap_servers": address, **given}}).kafka


@pytest.mark.parametrize(
    ("listener", "security"),
    [
        ("TLS", {"tls": TRUST}),
        ("MUTUAL", {"tls": CLIENT}),
        ("LOGIN", {"tls": TRUST, **login("PLAIN")}),
        ("LOGIN", {"tls": TRUST, **login("SCRAM-SHA-256")}),
        ("LOGIN", {"tls": TRUST, **login("SCRAM-SHA-512")}),
        ("CLEAR_LOGIN", CLEAR | login()),
    ],
)
def test_the_monitor_reads_and_writes(broker, tmp_path, listener, security):
    client = broker.client()
    topic, results, letters = client.topic(1), client.topic(1), client.topic(1)
    client.send(topic, [EVENT, b"not an event"])
    outputs = {"results_topic": results, "dead_letter_topic": letters}
    kafka = {"bootstrap_servers": broker.listeners[listener], **outputs, **security}
    with Monitor(tmp_path, client, topic, kafka=kafka) as monitor:
        monitor.wait_for_events(2)
        series = get(f"{monitor.url}/metrics")
        assert monitor.stop() == 0
    assert len(client.results(results)) == len(list(client.records(letters))) == 1
    assert client.committed(topic, topic) == 2
    assert PASSWORD not in monitor.log + series


@pytest.mark.parametrize(
    ("listener", "security", "said"),
    [
        ("LOGIN", {"tls": TRUST, **login("PLAIN", WRONG)}, "refused the user name or password"),
        ("LOGIN", {"tls": TRUST, **login(password=WRONG)}, "refused the user name or password"),
        ("LOGIN", {"tls": TRUST}, "requires a login"),
        ("LOGIN", login(), "not trusted"),
        ("LOGIN", CLEAR | login(), "expects TLS; set kafka.security_protocol to SASL_SSL"),
        ("CLEAR_LOGIN", CLEAR | login("PLAIN"), "does not offer PLAIN"),
        ("CLEAR_LOGIN", login(), "set kafka.security_protocol to SASL_PLAINTEXT"),
        ("CLEAR_LOGIN", {}, "requires a login"),
        ("TLS", {"security_protocol": "SSL"}, "set kafka.tls.ca_file"),
        ("TLS", {"tls": {"ca_file": "other-ca.crt", "verify_hostname": False}}, "not trusted"),
        ("TLS", {}, "expects TLS; set kafka.security_protocol to SSL"),
        ("TLS", {"tls": TRUST, **login()}, "does not use SASL"),
        ("TLS", {"tls": {"ca_file": "absent.crt"}}, "kafka.tls.ca_file: No such file"),
        ("TLS", {"tls": {"ca_file": "ca.key"}}, "kafka.tls.ca_file: expected certificates in PEM"),
        ("MUTUAL", {"tls": TRUST}, "requires a client certificate"),
        ("MUTUAL", {"tls": STRANGER}, "refused the client certificate"),
        ("MUTUAL", {"tls": CLIENT | {"key_file": "stranger.key"}}, "a certificate and its own key"),
        ("PLAINTEXT", {"tls": TRUST}, "does not use TLS"),
        ("PLAINTEXT", {"topic": "absent"}, "the topic absent does not exist"),
        ("MISADVERTISED", {}, "advertised.listeners"),
    ],
)
async def test_a_fault_is_named(broker, listener, security, said):
    async with asyncio.timeout(15):
        message = await diagnose(kafka_settings(broker.listeners[listener], security))
    assert said in message
    assert PASSWORD not in message
    assert WRONG not in message


@pytest.mark.parametrize(
    ("security", "said"),
    [
        ({"tls": TRUST, **login(password=WRONG)}, "refused the user name or password"),
        ({"tls": {"ca_file": "other-ca.crt"}, **login()}, "certificate that is not trusted"),
    ],
)
def test_every_command_names_the_fault_in_time_and_no_secret(broker, tmp_path, security, said):
    kafka = {"bootstrap_servers": broker.listeners["LOGIN"], **security}
    monitor = Monitor(tmp_path, broker, "retrieval-events", kafka=kafka).launch()
    try:
        wait_for(lambda: said in monitor.log, timeout=15)
        output = get(f"{monitor.url}/metrics")
        assert monitor.stop() == 0
    finally:
        monitor.kill()
    for name in ("check", "inspect"):
        command = [name if part == "run" else part for part in monitor.command]
        run = subprocess.run(command, capture_output=True, text=True, timeout=15)
        assert run.returncode == 1
        assert said in run.stdout + run.stderr
        output += run.stdout + run.stderr
    assert security["sasl"]["password"] not in output + monitor.log


async def test_the_host_name_is_verified_unless_that_is_switched_off(broker):
    address = broker.listeners["TLS"].replace("127.0.0.1", "localhost")
    assert "another host name" in await diagnose(kafka_settings(address, {"tls": TRUST}))
    lenient = {"tls": TRUST | {"verify_hostname": False}}
    assert await diagnose(kafka_settings(address, lenient)) is None


async def test_servers_that_are_not_brokers(broker, judge_server, monkeypatch):
    closed = f"127.0.0.1:{free_port()}"
    assert f"{closed} is unreachable" in await diagnose(kafka_settings(closed, {}))
    assert await diagnose(kafka_settings([closed, broker.address], {})) is None
    web = judge_server.url.removeprefix("http://")
    assert "as Kafka does" in await diagnose(kafka_settings(web, {"tls": TRUST}))
    monkeypatch.setattr("ragmeter.sources.kafka.diagnosis.DEADLINE", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as mute:
        address = f"127.0.0.1:{mute.getsockname()[1]}"
        assert "does not answer within" in await diagnose(kafka_settings(address, {}))


@pytest.mark.parametrize(("kind", "setting"), [("topic", "topic"), ("group", "group_id")])
def test_missing_rights_are_named(broker, kind, setting):
    name = broker.client().topic(1)
    broker.deny(kind, name)
    kafka = kafka_settings(broker.listeners["CLEAR_LOGIN"], CLEAR | login() | {setting: name})
    message = wait_for(lambda: asyncio.run(diagnose(kafka)))
    assert f"the {kind} {name} is closed to this user; grant it Read" in message


async def test_an_encrypted_key(broker):
    command = ["openssl", "pkey", "-in", "client.key", "-out", "locked.key", "-aes256", "-passout"]
    await asyncio.to_thread(subprocess.run, [*command, f"pass:{PASSWORD}"], check=True)
    address, locked = broker.listeners["MUTUAL"], CLIENT | {"key_file": "locked.key"}
    with pytest.raises(SettingsError, match="key_password"):
        client_options(kafka_settings(address, {"tls": locked}))
    unlocked = {"tls": locked | {"key_password": PASSWORD}}
    assert await diagnose(kafka_settings(address, unlocked)) is None


async def test_a_client_picks_up_rotated_certificates(broker, tmp_path):
    def install(name, *kinds):
        for kind in kinds:
            shutil.copy(f"{name}.{kind}", tmp_path / f"tls.{kind}")

    install("stranger", "crt", "key")
    tls = TRUST | {"cert_file": tmp_path / "tls.crt", "key_file": tmp_path / "tls.key"}
    kafka = kafka_settings(broker.listeners["MUTUAL"], {"tls": tls})
    client = AIOKafkaClient(**client_options(kafka))
    try:
        with pytest.raises(KafkaError):
            await client.bootstrap()
        install("client", "crt", "key")
        await client.bootstrap()
        install("stranger", "crt")  # for a moment the two files do not match
        assert "retrieval-events" in (await client.fetch_all_metadata()).topics()
        with pytest.raises(KafkaError, match="its own key"):
            client_options(kafka)
    finally:
        await client.close()


async def test_an_expired_certificate():
    command = ["openssl", "x509", "-new", "-subj", "/CN=old", "-key", "broker.key"]
    await asyncio.to_thread(subprocess.check_call, [*command, "-days", "0", "-out", "old.crt"])
    await asyncio.sleep(1.1)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("old.crt", "broker.key")
    trust = {"tls": {"ca_file": "old.crt", "verify_hostname": False}}
    async with await asyncio.start_server(print, "127.0.0.1", ssl=context, port=0) as server:
        address = f"127.0.0.1:{server.sockets[0].getsockname()[1]}"
        assert "out of date" in await diagnose(kafka_settings(address, trust))


@pytest.mark.parametrize("typed", ["0123", "[a]", '{"a": 1}', "true", " a b", "p\n", "p\r\n"])
def test_a_password_from_the_environment_stays_as_typed_and_hidden(monkeypatch, typed):
    monkeypatch.setenv("RAGMETER_KAFKA__SASL__USERNAME", "007")
    monkeypatch.setenv("RAGMETER_KAFKA__SASL__PASSWORD", typed)
    kafka = Settings.of(*read_layers(None)).kafka
    options = client_options(kafka)
    assert options["sasl_plain_username"] == "007"
    assert options["sasl_plain_password"] == typed.rstrip()
    assert options["security_protocol"] == "SASL_SSL"
    assert "password=SecretStr('**********')" in repr(kafka)


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"sasl": {"password": PASSWORD}}, "needs both"),
        ({"security_protocol": "SASL_SSL"}, "needs both"),
        ({"security_protocol": "SSL", **login()}, "would ignore `sasl`"),
        ({"security_protocol": "PLAINTEXT", "tls": TRUST}, "would ignore `tls`"),
        ({"tls": {"key_file": "client.key"}}, "needs cert_file"),
        (login(password=83), "put it in quotes"),
    ],
)
def test_settings_that_contradict_each_other(given, said):
    with pytest.raises(SettingsError, match=said) as caught:
        Settings.of({"kafka": given})
    assert PASSWORD not in str(caught.value)
