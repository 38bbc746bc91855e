"""Says why Kafka cannot be used, and what to change. aiokafka's clients keep that to themselves."""

import asyncio
import socket
import ssl
from dataclasses import dataclass
from typing import Any

from aiokafka import TopicPartition, errors

from ragmeter.settings.kafka import KafkaSettings
from ragmeter.sources.kafka.connection import TlsFileError, addresses, identity
from ragmeter.sources.kafka.internals import Address, connect, coordinator_request, metadata_request
from ragmeter.sources.kafka.tokens import TokenError

DEADLINE = 5
PROBE_DEADLINE = 2
FAILURES = (OSError, errors.KafkaError, ValueError)
HOSTNAME_MISMATCH = (62, 64)  # OpenSSL's codes for a name and for an IP address
EXPIRED = (9, 10)


class UnusableError(OSError):
    """Says what is wrong and what to change, and holds no secret."""


class LoginError(UnusableError):
    """The broker is there, but one side does not accept the other."""


@dataclass
class Cluster:
    """Brokers that accept us."""

    settings: KafkaSettings
    address: Address
    """Of one that has answered."""

    async def partitions(self, setting: str) -> list[TopicPartition]:
        """Of the topics that this setting names. Asking does not create them."""
        topics = self.settings.topics_of(setting)
        return [TopicPartition(t, n) for t in topics for n in await self._numbers(t, setting)]

    async def _numbers(self, topic: str, setting: str) -> list[int]:
        reply = await self._ask(metadata_request(topic))
        code, *_, partitions = reply.topics[0]
        match errors.for_code(code):
            case errors.NoError:
                return sorted(partition[1] for partition in partitions)
            case errors.UnknownTopicOrPartitionError:
                advice = f"does not exist; create it, or correct kafka.{setting}"
            case errors.TopicAuthorizationFailedError:
                right = "Read" if setting == "topic" else "Write"
                advice = f"is closed to this user; grant it {right} on the topic"
            case error:
                advice = f"is not available ({error.message}); look at the brokers' logs"
        raise UnusableError(f"the topic {topic} {advice}")

    async def require_group(self) -> None:
        group = self.settings.group_id
        reply = await self._ask(coordinator_request(group))
        if errors.for_code(reply.error_code) is errors.GroupAuthorizationFailedError:
            advice = "grant it Read on the group, or change kafka.group_id"
            raise UnusableError(f"the group {group} is closed to this user; {advice}")

    async def _ask(self, request: object) -> Any:
        return await _ask(self.settings, self.address, request)


async def diagnose(settings: KafkaSettings) -> str | None:
    """What keeps the monitor from its topic, if anything does now."""
    try:
        cluster = await reach(settings)
        await cluster.partitions("topic")
        await cluster.require_group()
    except (UnusableError, TlsFileError) as error:
        return str(error)
    return None


async def reach(settings: KafkaSettings) -> Cluster:
    """Goes a client's way: to a bootstrap server, and on to a broker that this advertises."""
    _, reply = await _first_to_answer(settings, addresses(settings))
    brokers = [(host, port) for _, host, port, *_ in reply.brokers]
    if not brokers:
        raise UnusableError("the cluster has no broker yet; wait for one to start")
    try:
        address, _ = await _first_to_answer(settings, brokers)
    except UnusableError as error:
        origin = "the bootstrap server answers, but the brokers' advertised.listeners do not work"
        raise type(error)(f"{origin} from here: {error}") from None
    return Cluster(settings, address)


async def _first_to_answer(settings: KafkaSettings, servers: list[Address]) -> tuple[Address, Any]:
    async def attempt(address: Address) -> tuple[Address, Any]:
        return address, await _ask(settings, address, metadata_request())

    attempts = [asyncio.create_task(attempt(address)) for address in servers]
    faults = []
    try:
        for finished in asyncio.as_completed(attempts):
            try:
                return await finished
            except UnusableError as fault:
                faults.append(fault)
    finally:
        for task in attempts:
            task.cancel()
        await asyncio.gather(*attempts, return_exceptions=True)
    # A refused login says more than a server that is down.
    raise max(faults, key=lambda fault: isinstance(fault, LoginError))


async def _ask(settings: KafkaSettings, address: Address, request: object) -> Any:
    options, greeted = identity(settings), False
    try:
        async with asyncio.timeout(DEADLINE), connect(address, **options) as connection:
            greeted = True
            return await connection.send(request)
    except FAILURES as error:
        name = "{}:{}".format(*address)
        if refusal := _refusal(settings, error, greeted):
            raise LoginError(f"{name} {refusal}") from None
        if absence := _absence(error):
            advice = "check kafka.bootstrap_servers and the network"
            raise UnusableError(f"{name} {absence}; {advice}") from None
    raise await _hung_up(settings, address, name)


def _refusal(settings: KafkaSettings, error: Exception, greeted: bool) -> str | None:
    mechanism = settings.sasl.method
    match error:
        case TokenError():
            return f"needs a token, but {error}"
        case errors.SaslAuthenticationFailed() if settings.sasl.oauth.aws_region:
            advice = "check kafka.sasl.oauth.aws_region, and allow kafka-cluster:Connect"
            return f"refused the AWS identity; {advice}"
        case errors.SaslAuthenticationFailed() if settings.sasl.uses_tokens:
            advice = (
                "check its expiry, issuer and audience, and kafka.sasl.oauth.scope and extensions"
            )
            return f"refused the token; {advice}"
        case ssl.SSLCertVerificationError() if error.verify_code in HOSTNAME_MISMATCH:
            return "has a certificate for another host name; reach it by a name in the certificate"
        case ssl.SSLCertVerificationError() if error.verify_code in EXPIRED:
            return "has a certificate that is out of date; renew it, or correct this host's clock"
        case ssl.SSLCertVerificationError():
            advice = "set kafka.tls.ca_file to the authority that signed it"
            return f"has a certificate that is not trusted ({error.verify_message}); {advice}"
        case errors.SaslAuthenticationFailed():
            advice = "check kafka.sasl.username, password and mechanism"
            return f"refused the user name or password with {mechanism}; {advice}"
        case errors.UnsupportedSaslMechanismError():
            return f"does not offer {mechanism}; change kafka.sasl.mechanism"
        case errors.IllegalSaslStateError():
            return "does not use SASL; remove kafka.sasl, or use the broker's SASL port"
        case errors.KafkaConnectionError() if greeted and not settings.uses_sasl:
            return "requires a login; set kafka.sasl.username, password and mechanism, or oauth"
    return None


def _absence(error: Exception) -> str | None:
    match error:
        case TimeoutError():
            return f"does not answer within {DEADLINE} seconds"
        case socket.gaierror():
            return "is not a known host"
        case ssl.SSLError() | ConnectionResetError() | BrokenPipeError():
            return None
        case OSError():
            return "is unreachable"
    return None


async def _hung_up(settings: KafkaSettings, address: Address, name: str) -> UnusableError:
    """A broker gives no reason for hanging up, so greet it both ways, without credentials."""
    prefix = "SASL_" if settings.uses_sasl else ""
    if await _offers_tls(address):
        if not settings.uses_tls:
            return UnusableError(f"{name} expects TLS; set kafka.security_protocol to {prefix}SSL")
        if settings.tls.cert_file:
            advice = "kafka.tls.cert_file must be in date and from an authority that it trusts"
            return LoginError(f"{name} refused the client certificate; {advice}")
        advice = "set kafka.tls.cert_file and key_file"
        return LoginError(f"{name} requires a client certificate; {advice}")
    if settings.uses_tls and await _offers_plaintext(address):
        advice = f"use its TLS port, or set kafka.security_protocol to {prefix}PLAINTEXT"
        return UnusableError(f"{name} does not use TLS; {advice}")
    return UnusableError(f"{name} does not answer as Kafka does; check kafka.bootstrap_servers")


async def _offers_tls(address: Address) -> bool:
    # Trusting nobody, so the handshake ends as soon as the server shows a certificate.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    error = await _greet(address, security_protocol="SSL", ssl_context=context)
    return isinstance(error, ssl.SSLCertVerificationError)


async def _offers_plaintext(address: Address) -> bool:
    return await _greet(address) is None


async def _greet(address: Address, **options: Any) -> Exception | None:
    try:
        async with asyncio.timeout(PROBE_DEADLINE), connect(address, **options):
            return None
    except FAILURES as error:
        return error
