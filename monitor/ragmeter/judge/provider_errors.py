"""What an error from litellm says about the request and the provider."""

import math
import re
import time
from collections.abc import Iterable
from email.utils import parsedate_to_datetime

from litellm import exceptions

CAUSES = {
    401: "unauthorized",
    402: "unauthorized",
    403: "unauthorized",
    404: "model_not_found",
    408: "timeout",
    413: "too_long",
    429: "rate_limited",
    504: "timeout",
}
# Faults of the account or the model's name that come with status 400, as if one request were bad.
# The phrases are long, because an error can echo a chunk.
CAUSES_BY_MESSAGE = {
    "credit balance is too low to access the Anthropic API": "unauthorized",
    "reached your specified API usage limits": "unauthorized",
    "reached your specified workspace API usage limits": "unauthorized",
    "API key expired. Please renew the API key": "unauthorized",
    "Please pass a valid API key": "unauthorized",
    "The provided model identifier is invalid": "model_not_found",
    "Retry your request with the ID or ARN of an inference profile": "model_not_found",
}
# What the clouds' libraries raise for an identity that is missing or refused. litellm reports it as
# a failed connection. They go by name, because the libraries are extras.
SIGN_IN_ERRORS = {
    "ClientAuthenticationError",
    "DefaultCredentialsError",
    "NoCredentialsError",
    "OAuthError",
    "RefreshError",
}
# How servers name an optional parameter when they refuse it.
COMPLAINTS = {
    "temperature": re.compile("temperature"),
    "max_tokens": re.compile("max_completion_tokens"),
    "response_format": re.compile("response.format|schema|structured.output|json.mode|grammar"),
}
# Google's APIs say how long to wait in the error's body.
RETRY_DELAY = re.compile(r'"retryDelay": *"([\d.]+)s"')


def cause(error: Exception) -> str:
    if isinstance(error, exceptions.ContextWindowExceededError):
        return "too_long"
    if isinstance(error, exceptions.ContentPolicyViolationError):
        return "filtered"
    if type(_origin(error)).__name__ in SIGN_IN_ERRORS:
        return "unauthorized"
    status = getattr(error, "status_code", 500)
    if status in CAUSES or not 400 <= status < 500:
        return CAUSES.get(status, "provider_error")
    message = str(error)
    return next((c for phrase, c in CAUSES_BY_MESSAGE.items() if phrase in message), "bad_request")


def _origin(error: BaseException) -> BaseException:
    """The first error in the chain. An error that is raised again can close a loop."""
    chain = [error]
    while (earlier := chain[-1].__cause__ or chain[-1].__context__) and earlier not in chain:
        chain.append(earlier)
    return chain[-1]


def refused_parameter(error: Exception, sent: Iterable[str]) -> str | None:
    """The parameter that is named first, since an echo of the request may follow."""
    text = str(error).lower() if cause(error) == "bad_request" else ""
    found = {name: COMPLAINTS[name].search(text) for name in sent if name in COMPLAINTS}
    places = {name: match.start() for name, match in found.items() if match}
    return min(places, key=places.__getitem__, default=None)


def retry_after(error: Exception) -> float:
    """The seconds for which the provider asks to be left alone, or 0."""
    headers = getattr(error, "litellm_response_headers", None) or getattr(
        getattr(error, "response", None), "headers", {}
    )
    in_body = RETRY_DELAY.search(str(error)) if cause(error) == "rate_limited" else None
    value = headers.get("retry-after") or (in_body[1] if in_body else "0")
    try:
        seconds = float(value)
    except ValueError:
        try:
            seconds = parsedate_to_datetime(value).timestamp() - time.time()
        except ValueError:
            return 0
    return max(0, seconds) if math.isfinite(seconds) else 0
