"""How the judge signs in to its provider."""

import os
from typing import Any

import litellm

from ragmeter.settings.base import SettingsError
from ragmeter.settings.extras import import_extra

AZURE_SCOPE = "https://cognitiveservices.azure.com/.default"
AZURE_KEYS = ("AZURE_API_KEY", "AZURE_OPENAI_API_KEY", "AZURE_AI_API_KEY", "AZURE_AD_TOKEN")


def sign_in_options(provider: str, name: str, api_base: str | None) -> dict[str, Any]:
    """What litellm needs beyond the environment. Raises SettingsError if no call could succeed."""
    if provider.startswith("azure"):
        return _azure_options()
    if provider.startswith("vertex_ai"):
        import_extra("google.auth", extra="google", setting="judge.model")
    if not api_base:
        _require_key(provider, name)
    elif provider == "openai" and not os.getenv("OPENAI_API_KEY"):
        return {"api_key": "none"}  # the client insists on one; the server may not
    return {}


def _azure_options() -> dict[str, Any]:
    federated, secret = os.getenv("AZURE_FEDERATED_TOKEN_FILE"), os.getenv("AZURE_CLIENT_SECRET")
    if any(map(os.getenv, AZURE_KEYS)) or not (federated or secret):
        return {}
    identity = import_extra("azure.identity", extra="azure", setting="judge.model")
    if secret:
        return {}  # litellm signs in with it
    # litellm's own switch for workload identity holds for the whole process.
    try:
        credential = identity.WorkloadIdentityCredential()
    except ValueError:
        needed = "AZURE_CLIENT_ID, AZURE_TENANT_ID and an https AZURE_AUTHORITY_HOST"
        raise SettingsError(f"judge.model: workload identity needs {needed}") from None
    scope = os.getenv("AZURE_SCOPE") or AZURE_SCOPE
    return {"azure_ad_token_provider": identity.get_bearer_token_provider(credential, scope)}


def _require_key(provider: str, name: str) -> None:
    missing = litellm.validate_environment(f"{provider}/{name}")["missing_keys"]
    # The clouds and a few others also accept a role or a token, which only a call can test.
    by_token = provider.startswith("anthropic") and os.getenv("ANTHROPIC_AUTH_TOKEN")
    if missing and not by_token and all(key.endswith("_API_KEY") for key in missing):
        raise SettingsError(f"judge.model: set the provider's key in {' or '.join(missing)}")
