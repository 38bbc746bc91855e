import pytest

from ragmeter import SettingsError
from ragmeter.metrics import registry
from ragmeter.settings import Settings, read_layers
from tests import metric_names as metrics

ALL = registry.metrics()
AP = metrics.ID_AP


def load(file, flags=()):
    return registry.settings_of(*read_layers(file, flags))


@pytest.fixture
def file(tmp_path):
    return tmp_path / "settings.yaml"


def test_flags_beat_the_environment_which_beats_the_file(file, monkeypatch):
    file.write_text("kafka: {topic: file, group_id: file, results_topic: out}\njudge:\n")
    monkeypatch.setenv("RAGMETER_KAFKA__TOPIC", "environment")
    monkeypatch.setenv("RAGMETER_KAFKA__GROUP_ID", "environment")
    kafka = load(file, ["kafka.topic=flag"]).kafka
    assert (kafka.topic, kafka.group_id, kafka.results_topic) == ("flag", "environment", "out")
    assert kafka.bootstrap_servers == "localhost:9092"


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("scoring.metrics", f"{AP}, {metrics.OVERLAP}", [AP, metrics.OVERLAP]),
        ("scoring.metrics", f'["{AP}"]', [AP]),
        ("kafka.bootstrap_servers", "a:1,b:2", "a:1,b:2"),
        ("kafka.bootstrap_servers", "[::1]:9092", "[::1]:9092"),
        ("kafka.bootstrap_servers", '["a:1", "b:2"]', "a:1,b:2"),
        ("prometheus.labels", "tenant,index_version", ["tenant", "index_version"]),
        ("judge.pipelines", "2024", ["2024"]),
        ("judge.pipelines", '["a b"]', ["a b"]),
        ("judge.prompt", "[be strict]", "[be strict]"),
        ("kafka.group_id", "{blue}", "{blue}"),
        ("events.mapping", "{response: reply.text}", {"response": "reply.text"}),
        ("kafka.group_id", "007", "007"),
        ("kafka.max_event_age", "1h30m", 5400),
        ("kafka.max_event_age", "15 minutes", 900),
        ("kafka.max_event_age", "90", 90),
    ],
)
def test_values_as_people_type_them(monkeypatch, name, text, value):
    section, key = name.split(".")
    assert getattr(getattr(load(None, [f"{name}={text}"]), section), key) == value
    monkeypatch.setenv(f"RAGMETER_{section}__{key}".upper(), text)
    assert getattr(getattr(load(None), section), key) == value


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("kafka: {topik: a}", "kafka.topik: unknown setting; did you mean topic?"),
        ("kafak: {}", "kafak: unknown setting; did you mean kafka?"),
        ("kafka.topic: a", "kafka.topic: nest it"),
        ("top_k: 3", "did you mean scoring.top_k?"),
        ("scoring: {top_k: 0}", "scoring.top_k: Input should be greater than or equal to 1"),
        (f"scoring: {{thresholds: {{{AP}: {{floor: 50}}}}}}", f"scoring.thresholds.{AP}.floor"),
        ("kafka: {max_event_age: soon}", "kafka.max_event_age: expected a duration"),
        ("kafka: {bootstrap_servers: 'kafka://a:1'}", "kafka.bootstrap_servers"),
        ("kafka: {results_topic: retrieval-events}", "must differ from topic"),
        ("judge: {redact: ['(']}", "judge.redact.0"),
        ("prometheus: {labels: [job]}", "prometheus.labels.0"),
        ("events: {mapping: {user_inptu: a}}", "did you mean user_input?"),
        ("events: {mapping: {response: $.a}}", "events.mapping.response: expected a JMESPath"),
        ("events: {mapping: {response: nope(a)}}", "events.mapping.response: expected a JMESPath"),
        ("kafka: {topic: a}\nkafka: {group_id: b}", "the key kafka is repeated\n  in"),
        ("kafka: [", "line 1"),
        ("scoring: {metrics: [context_precison]}", "did you mean context_precision?"),
        ("scoring: {thresholds: {overlap: {floor: 0.1}}}", "thresholds.overlap: unknown metric"),
        ("scoring: {metrics: [context_precision]}", "cannot run; set judge.model"),
    ],
)
def test_a_wrong_setting_is_named(file, text, message):
    file.write_text(text)
    with pytest.raises(SettingsError) as raised:
        load(file)
    assert message in str(raised.value)


@pytest.mark.parametrize("text", ["2026-03-01", "2026-13-45", "007", "no", "12:30", "1_0", "12"])
def test_text_in_the_file_stays_as_it_was_typed(file, text):
    file.write_text(f"kafka:\n  group_id: {text}\nspans:\n  include_text: yes\n  per_second: 1_000")
    settings = load(file)
    assert settings.kafka.group_id == text
    assert (settings.spans.include_text, settings.spans.per_second) == (True, 1000)


@pytest.mark.parametrize("password", ["null", "[a]", "{a: b}", "007"])
def test_a_password_is_always_text(monkeypatch, password):
    monkeypatch.setenv("RAGMETER_KAFKA__SASL__PASSWORD", password)
    kafka = load(None, ["kafka.sasl.username=u", "kafka.results_topic=null"]).kafka
    assert (kafka.sasl.password.get_secret_value(), kafka.results_topic) == (password, None)


def test_variables_keep_the_case_of_the_users_own_keys(monkeypatch):
    monkeypatch.setenv("RAGMETER_JUDGE__LABELS__tenantId", "Acme")
    monkeypatch.setenv(
        f"RAGMETER_SCORING__PIPELINES__Support__THRESHOLDS__{AP.upper()}__FLOOR", "0.2"
    )
    monkeypatch.setenv("RAGMETER_EVENTS__MAPPING__USER_INPUT", "request.Query")
    settings = load(None)
    assert list(settings.judge.labels) == ["tenantId"]
    assert settings.scoring.thresholds_of(ALL[AP], "Support").floor == 0.2
    assert settings.events.mapping == {"user_input": "request.Query"}


@pytest.mark.parametrize("name", ["KAFKA_TOPIC", "KAFAK__TOPIC", "KAFKA__TOPIK"])
def test_a_misspelt_variable_is_refused(monkeypatch, name):
    monkeypatch.setenv(f"RAGMETER_{name}", "a")
    with pytest.raises(SettingsError, match=r"(?i)did you mean .*topic"):
        load(None)


def test_the_variables_that_kubernetes_sets_are_not_settings(monkeypatch):
    for name in ("PORT", "SERVICE_HOST", "PORT_9464_TCP_ADDR", "KAFKA_PORT"):
        monkeypatch.setenv(f"RAGMETER_{name}", "x")
    assert load(None) == Settings()


def test_a_pipelines_thresholds_override_the_metrics():
    own = {"p": {"thresholds": {AP: {"floor": None}}}}
    scoring = Settings.of({"scoring": {"thresholds": {AP: {"pass_mark": 0.9}}, "pipelines": own}})
    found = [scoring.scoring.thresholds_of(ALL[AP], pipeline) for pipeline in "pq"]
    assert [(t.pass_mark, t.floor) for t in found] == [(0.9, None), (0.9, 0.5)]


@pytest.mark.parametrize(
    ("flag", "changed"),
    [
        ("scoring.top_k=3", ALL),
        ("scoring.pipelines.p.baseline=new reranker", ALL),
        ("scoring.pipelines.q.baseline=new reranker", ()),
        ("scoring.similarity.distance=jaro", [metrics.STRING_AP]),
        ("judge.model=other", metrics.JUDGED),
        ("judge.prompt=Mine.", metrics.JUDGED),
        ("judge.usd_per_day=99", ()),
    ],
)
def test_only_a_new_way_of_scoring_starts_a_new_baseline(flag, changed):
    old, new = load(None), load(None, [flag])
    differ = [m for m in ALL if len({registry.method_of(s, ALL[m], "p") for s in (old, new)}) > 1]
    assert differ == list(changed)
