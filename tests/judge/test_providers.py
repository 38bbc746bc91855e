"""Each provider's errors, prices and sign-in. Every address here is a stand-in on loopback."""

import json
import os
import re
import sys
import uuid
from datetime import date, timedelta

import pytest

from ragmeter import Meter, SettingsError
from ragmeter.app.checks.judge import check_judge
from ragmeter.judge.litellm_model import LitellmModel, litellm
from ragmeter.settings import Settings
from ragmeter.settings.judge import JudgeSettings
from tests.paths import ROOT
from tests.servers.judge import Answer, verdicts
from tests.servers.workload_identity import ACCESS_TOKEN, TokenService

RELEVANCE = "context_relevance"
ONE = {"user_input": "q", "retrieved_contexts": ["useful"]}
CLAUDE, GEMINI = "anthropic/claude-haiku-5-5", "gemini/gemini-3.5-flash-lite"
NOVA = "us.amazon.nova-lite-v1:0"
POD_TOKEN = "the-pod's-own-token"


@pytest.fixture(autouse=True)
def made_up_accounts(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("AWS_", "AZURE_", "GOOGLE_", "VERTEX")):
            monkeypatch.delenv(name)
    for name in (
        "ANTHROPIC_API_KEY",
        "GEMINI_API_KEY",
        "AWS_ACCESS_KEY_ID",
        "AWS_SECRET_ACCESS_KEY",
    ):
        monkeypatch.setenv(name, "made-up")
    monkeypatch.setenv("AWS_REGION", "us-east-1")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")


def meter(server, model):
    return Meter([RELEVANCE], judge=server.settings(model=model))


def anthropic(message):
    return {"type": "error", "error": {"type": "invalid_request_error", "message": message}}


def google(code, status, message, *details):
    return {"error": {"code": code, "message": message, "status": status, "details": details}}


NO_CREDIT = "Your credit balance is too low to access the Anthropic API. Please go to Plans."
AT_THE_CAP = "You have reached your specified API usage limits. You will regain access soon."
EXPIRED = "API key expired. Please renew the API key."
NO_SUCH_ID = "The provided model identifier is invalid."
NEEDS_A_PROFILE = (
    "Invocation of model ID m with on-demand throughput isn’t supported. Retry your request with "
    "the ID or ARN of an inference profile that contains this model."
)


@pytest.mark.parametrize(
    ("model", "body", "cause"),
    [
        (CLAUDE, anthropic(NO_CREDIT), "unauthorized"),
        (CLAUDE, anthropic(AT_THE_CAP), "unauthorized"),
        (GEMINI, google(400, "INVALID_ARGUMENT", EXPIRED), "unauthorized"),
        (f"bedrock/{NOVA}", {"message": NO_SUCH_ID}, "model_not_found"),
        ("bedrock/converse/mistyped", {"message": NO_SUCH_ID}, "model_not_found"),
        (f"bedrock/converse/{NOVA}", {"message": NEEDS_A_PROFILE}, "model_not_found"),
    ],
)
def test_an_outage_that_comes_as_a_bad_request_pauses_the_judge(judge_server, model, body, cause):
    judge_server.script = lambda _: Answer(status=400, body=body)
    judged = meter(judge_server, model)
    causes = [judged.score(ONE).skipped[RELEVANCE] for _ in range(6)]
    assert causes == [f"judge_{cause}"] * 5 + ["judge_paused"]


def test_an_echoed_chunk_about_credit_is_no_outage(judge_server):
    echo = anthropic("cannot process: your credit balance is too low, and the API key expired")
    judge_server.script = lambda _: Answer(status=400, body=echo)
    assert meter(judge_server, CLAUDE).score(ONE).skipped == {RELEVANCE: "judge_bad_request"}


def test_geminis_retry_delay_is_honoured(judge_server):
    wait = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "2.5s"}
    answers = iter(
        [Answer(status=429, body=google(429, "RESOURCE_EXHAUSTED", "Over quota.", wait))]
    )
    judge_server.script = lambda body: next(answers, None) or verdicts(body)
    assert meter(judge_server, GEMINI).score(ONE).scores[RELEVANCE].value == 1
    (first, _), (second, _) = judge_server.arrivals
    assert second - first >= 2.5


@pytest.mark.parametrize("route", ["", "converse/", "invoke/", "converse/eu-west-1/"])
def test_a_route_before_the_model_keeps_its_price(route):
    price = LitellmModel(f"bedrock/{route}{NOVA}", JudgeSettings()).price
    assert (price.input, price.output) == pytest.approx((0.06, 0.24))


def test_a_reseller_does_not_get_the_makers_price():
    assert LitellmModel("hosted_vllm/mine/claude-haiku-5-5", JudgeSettings()).price is None


def test_bedrocks_converse_route_gives_a_verdict(judge_server):
    judged = meter(judge_server, f"bedrock/converse/{NOVA}")
    assert judged.score(ONE).scores[RELEVANCE].value == 1


@pytest.mark.parametrize(("days", "state"), [(-1, "warn"), (60, "warn"), (400, "ok")])
async def test_check_warns_of_a_model_near_its_end(judge_server, monkeypatch, days, state):
    end = str(date.today() + timedelta(days))
    facts = {"litellm_provider": "openai", "mode": "chat", "deprecation_date": end}
    monkeypatch.setitem(litellm.model_cost, "scripted", facts)
    judge_server.script = lambda body: verdicts(body, lambda *_: True)
    finding = await check_judge(Settings.of({"judge": judge_server.settings()}))
    assert (finding.state, end in finding.text) == (state, state == "warn")


@pytest.fixture
def tokens(tmp_path, monkeypatch):
    """Workload identity in Azure and Google: a file's token is exchanged for an access token."""
    with TokenService(tmp_path) as service:
        token_file, credentials = tmp_path / "token", tmp_path / "google.json"
        token_file.write_text(POD_TOKEN)
        federation = {
            "type": "external_account",
            "audience": "pool",
            "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
            "token_url": service.url,
            "credential_source": {"file": str(token_file)},
        }
        credentials.write_text(json.dumps(federation))
        variables = {
            "REQUESTS_CA_BUNDLE": service.certificate,
            "AZURE_AUTHORITY_HOST": service.url,
            "AZURE_FEDERATED_TOKEN_FILE": token_file,
            "AZURE_CLIENT_ID": "client",
            "AZURE_TENANT_ID": "tenant",
            "GOOGLE_APPLICATION_CREDENTIALS": credentials,
            # litellm keeps a project's token for the whole process.
            "VERTEXAI_PROJECT": f"project-{uuid.uuid4().hex}",
            "VERTEXAI_LOCATION": "us-central1",
        }
        for name, value in variables.items():
            monkeypatch.setenv(name, str(value))
        yield service


CLOUD_MODELS = ["azure/judge", "azure_ai/judge", "vertex_ai/gemini-3.5-flash-lite"]


@pytest.mark.parametrize("model", CLOUD_MODELS)
def test_workload_identity_signs_in_once(judge_server, tokens, model):
    judged = meter(judge_server, model)
    for question in "ab":
        assert judged.score(ONE | {"user_input": question}).scores[RELEVANCE].value == 1
    (form,) = tokens.forms
    assert POD_TOKEN in form.values()
    assert judge_server.authorizations == [f"Bearer {ACCESS_TOKEN}"] * 2


@pytest.mark.parametrize("model", CLOUD_MODELS)
async def test_check_names_an_identity_that_is_refused(judge_server, tokens, model, capfd):
    tokens.refusing = True
    finding = await check_judge(Settings.of({"judge": judge_server.settings(model=model)}))
    assert finding.state == "FAIL"
    assert "unauthorized; check the provider's key or the pod's identity" in finding.text
    assert POD_TOKEN not in finding.text + "".join(capfd.readouterr())


def test_an_azure_key_comes_before_the_identity(judge_server, tokens, monkeypatch):
    monkeypatch.setenv("AZURE_API_KEY", "made-up")
    assert meter(judge_server, "azure/judge").score(ONE).scores[RELEVANCE].value == 1
    assert not tokens.forms


@pytest.mark.parametrize(
    ("model", "module", "extra"),
    [("azure/judge", "azure.identity", "azure"), ("vertex_ai/judge", "google.auth", "google")],
)
def test_a_missing_sdk_is_named_with_its_extra(
    judge_server, tokens, monkeypatch, model, module, extra
):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(SettingsError, match=rf"pip install '\.\[{extra}\]'"):
        meter(judge_server, model)


def test_the_docs_name_no_deprecated_model():
    text = "".join(
        page.read_text("utf-8") for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
    )
    named = set(re.findall(r"\b(?:gpt|claude|gemini)-[\w.-]*\w", text))
    assert named
    assert not [name for name in named if "deprecation_date" in litellm.model_cost.get(name, {})]
