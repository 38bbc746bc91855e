"""How every consumer and producer reaches the brokers."""

import ssl
from contextlib import suppress
from typing import Any, Self

from aiokafka.errors import KafkaError

from ragmeter.settings.base import SettingsError
from ragmeter.settings.kafka import KafkaSettings, TlsSettings
from ragmeter.sources.kafka.internals import FETCH_BYTES, Address, parse_addresses
from ragmeter.sources.kafka.tokens import Tokens


class TlsFileError(SettingsError, KafkaError):  # type: ignore[misc]
    """A wrong setting at the start. Later it is retried like an outage: files get replaced."""

    def __str__(self) -> str:
        return str(self.args[0])


class RotatingContext(ssl.SSLContext):
    """Reads the certificates for each connection, since a client keeps its context for life."""

    _tls: TlsSettings
    _latest: ssl.SSLContext

    @classmethod
    def of(cls, tls: TlsSettings) -> Self:
        context = cls(ssl.PROTOCOL_TLS_CLIENT)
        context._tls, context._latest = tls, _tls_context(tls)
        return context

    def wrap_bio(self, *arguments: Any, **options: Any) -> ssl.SSLObject:
        with suppress(TlsFileError):  # half replaced, so the old ones serve once more
            self._latest = _tls_context(self._tls)
        return self._latest.wrap_bio(*arguments, **options)


def client_options(settings: KafkaSettings) -> dict[str, Any]:
    return {
        "bootstrap_servers": _servers(settings),
        "request_timeout_ms": 40_000,
        # How soon a new topic or partition is noticed.
        "metadata_max_age_ms": 10_000,
        **identity(settings),
    }


def consumer_options(settings: KafkaSettings) -> dict[str, Any]:
    return client_options(settings) | {
        "enable_auto_commit": False,
        "isolation_level": "read_committed",
        "fetch_max_bytes": FETCH_BYTES,
    }


def identity(settings: KafkaSettings) -> dict[str, Any]:
    options: dict[str, Any] = {"client_id": "ragmeter", "security_protocol": settings.protocol}
    if settings.uses_tls:
        options["ssl_context"] = RotatingContext.of(settings.tls)
    if settings.sasl.uses_tokens:
        options["sasl_mechanism"] = "OAUTHBEARER"
        options["sasl_oauth_token_provider"] = Tokens(settings.sasl.oauth)
    elif password := settings.sasl.password:
        options["sasl_mechanism"] = settings.sasl.mechanism
        options["sasl_plain_username"] = settings.sasl.username
        options["sasl_plain_password"] = password.get_secret_value()
    return options


def addresses(settings: KafkaSettings) -> list[Address]:
    return parse_addresses(_servers(settings))


def _servers(settings: KafkaSettings) -> list[str]:
    return [server.strip() for server in settings.bootstrap_servers.split(",")]


def _tls_context(tls: TlsSettings) -> ssl.SSLContext:
    key, expected = "ca_file", "certificates in PEM"
    try:
        context = ssl.create_default_context(cafile=tls.ca_file)
        context.check_hostname = tls.verify_hostname
        if tls.cert_file:
            key = "cert_file and key_file"
            expected = "a certificate and its own key in PEM, and key_password if it is encrypted"
            # Without a password, OpenSSL would ask for one on the terminal.
            password = tls.key_password.get_secret_value() if tls.key_password else ""
            context.load_cert_chain(tls.cert_file, tls.key_file, password)
    except ssl.SSLError:
        raise TlsFileError(f"kafka.tls.{key}: expected {expected}") from None
    except OSError as error:
        raise TlsFileError(f"kafka.tls.{key}: {error.strerror}") from None
    return context
