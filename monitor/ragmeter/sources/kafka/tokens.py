"""Bearer tokens for SASL's OAUTHBEARER. Each new connection asks for one."""

import asyncio
import re
import ssl
import time
from base64 import b64encode
from pathlib import Path
from urllib.parse import quote_plus

from aiokafka.abc import AbstractTokenProvider
from aiokafka.errors import KafkaError

from ragmeter.settings.extras import import_extra
from ragmeter.settings.kafka import OAuthSettings

SETTING = "kafka.sasl.oauth"
# Less than a diagnosis waits for the whole login.
DEADLINE = 4
BEARER = re.compile(r"[\w.~+/-]+=*", re.ASCII)
# Only these are repeated from the token server's reply, which may quote the request.
OAUTH_ERRORS = (
    *("invalid_request", "invalid_client", "invalid_grant", "invalid_scope"),
    *("unauthorized_client", "unsupported_grant_type", "access_denied"),
)


class TokenError(KafkaError):  # type: ignore[misc]
    """No token can be had now. The message holds no secret."""

    def __str__(self) -> str:
        return str(self.args[0])


class Tokens(AbstractTokenProvider):  # type: ignore[misc]
    """Reuses a token for half of its life, and until its end if no new one can be had.

    A broker closes a connection when its token ends, and the client then opens another.
    """

    def __init__(self, settings: OAuthSettings) -> None:
        self._settings = settings
        self.forget()
        if settings.aws_region:
            name = "aws_msk_iam_sasl_signer.MSKAuthTokenProvider"
            self._signer = import_extra(name, extra="aws", setting=f"{SETTING}.aws_region")

    def forget(self) -> None:
        """The broker has refused the token."""
        self._token, self._renew_at, self._ends_at = "", 0.0, 0.0

    def extensions(self) -> dict[str, str]:
        return dict(self._settings.extensions)

    async def token(self) -> str:
        if (now := time.time()) >= self._renew_at:
            try:
                token, seconds = await self._new_token()
                self._token, self._renew_at, self._ends_at = token, now + seconds / 2, now + seconds
            except TokenError:
                if time.time() >= self._ends_at:
                    raise
        return self._token

    async def _new_token(self) -> tuple[str, float]:
        settings = self._settings
        source = "token_file" if settings.token_file else "token_url"
        try:
            async with asyncio.timeout(DEADLINE):
                if settings.aws_region:
                    source = "aws_region"
                    token, seconds = await asyncio.to_thread(self._signed)
                elif settings.token_file:
                    token, seconds = _read(settings.token_file), 0
                else:
                    token, seconds = await _client_credentials(settings)
        except TimeoutError:
            raise TokenError(f"{SETTING}.{source} gave no token in {DEADLINE} seconds") from None
        if not BEARER.fullmatch(token):
            raise TokenError(f"{SETTING}.{source} gave something that is not a bearer token")
        return token, seconds

    def _signed(self) -> tuple[str, float]:
        try:
            token, _ = self._signer.generate_auth_token(self._settings.aws_region)
        except Exception as error:  # an AttributeError, when there are no credentials
            cause = "none were found" if isinstance(error, AttributeError) else type(error).__name__
            advice = "give the pod a role, or set AWS_ACCESS_KEY_ID or AWS_PROFILE"
            raise TokenError(f"AWS's credentials do not work ({cause}); {advice}") from None
        return token, 0  # the credentials may end before the signature does


def _read(path: Path) -> str:
    try:
        return path.read_text("utf-8-sig", "replace").strip()
    except OSError as error:
        raise TokenError(f"{SETTING}.token_file: {error.strerror}") from None


async def _client_credentials(settings: OAuthSettings) -> tuple[str, float]:
    import aiohttp

    secret = settings.client_secret.get_secret_value() if settings.client_secret else ""
    login = b64encode(f"{quote_plus(settings.client_id or '')}:{quote_plus(secret)}".encode())
    form = {"grant_type": "client_credentials"} | (
        {"scope": settings.scope} if settings.scope else {}
    )
    try:
        trust = ssl.create_default_context(cafile=settings.ca_file)
    except OSError:
        raise TokenError(f"{SETTING}.ca_file: expected certificates in PEM") from None
    try:
        async with (
            aiohttp.ClientSession() as session,
            session.post(
                settings.token_url or "",
                data=form,
                headers={"Authorization": f"Basic {login.decode()}", "Accept": "application/json"},
                ssl=trust,
                allow_redirects=False,
            ) as response,
        ):
            status, reply = response.status, await response.json(content_type=None)
        if status == 200:
            return str(reply["access_token"]), float(reply.get("expires_in") or 0)
        code = reply.get("error") if reply.get("error") in OAUTH_ERRORS else status
    except aiohttp.ClientConnectorCertificateError:
        fault = f"has a certificate that is not trusted; set {SETTING}.ca_file"
    except aiohttp.ClientError:
        fault = f"is unreachable; check {SETTING}.token_url and the network"
    except (ValueError, LookupError, TypeError, AttributeError):
        fault = f"does not answer as OAuth does; check {SETTING}.token_url"
    else:
        fault = f"refused the request ({code}); check {SETTING}.client_id, client_secret and scope"
    raise TokenError(f"the token server {fault}")
