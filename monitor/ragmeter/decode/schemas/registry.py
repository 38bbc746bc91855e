"""Fetches and keeps the schemas that records name."""

import ssl
import time
import uuid
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, NamedTuple

from cachetools import LRUCache

from ragmeter.model.event import InvalidEventError
from ragmeter.settings.base import SettingsError
from ragmeter.settings.events import RegistrySettings
from ragmeter.settings.extras import import_extra

SETTING = "events.schema_registry"
DEADLINE = 5
# More than the records of one poll, so that none of theirs is dropped before it is used.
SCHEMAS_KEPT = 1_000
UNKNOWN_FOR_SECONDS = 60
NOT_FOUND = (400, 404, 405, 422)

SchemaId = int | uuid.UUID
Reader = Callable[[bytes], object]
"""From a payload to parsed values, or to JSON's bytes. Raises `InvalidEventError`."""


class RegistryError(OSError):
    """The registry cannot be asked now. This is never the record's fault."""


class _Unusable(NamedTuple):
    message: str
    until: float


class Registry:
    """Its calls block while they wait for the registry. One thread may use it at a time."""

    def __init__(self, settings: RegistrySettings) -> None:
        for module in ("fastavro", "confluent_kafka.schema_registry.protobuf"):
            import_extra(module, extra="registry", setting=f"{SETTING}.url")
        from confluent_kafka.schema_registry import SchemaRegistryClient

        self._known = LRUCache[SchemaId, Reader | _Unusable](SCHEMAS_KEPT)
        try:
            self._client = SchemaRegistryClient(_configuration(settings))
        except OSError as error:
            cause = "is not PEM" if isinstance(error, ssl.SSLError) else "cannot be read"
            raise SettingsError(f"{SETTING}: ca_file, cert_file or key_file {cause}") from None

    def lacks(self, ids: Iterable[SchemaId]) -> list[SchemaId]:
        """Those that need a `fetch`, since they are new or were unknown a while ago."""
        known = ((each, self._known.get(each)) for each in set(ids))
        return [
            each
            for each, found in known
            if found is None or (isinstance(found, _Unusable) and found.until < time.monotonic())
        ]

    def reader(self, schema_id: SchemaId) -> Reader:
        if schema_id not in self._known:
            self.fetch(schema_id)
        if isinstance(found := self._known[schema_id], _Unusable):
            raise InvalidEventError("unknown_schema", f"schema {schema_id} {found.message}")
        return found

    def fetch(self, schema_id: SchemaId) -> None:
        from ragmeter.decode.schemas.readers import SchemaError, reader_of

        found: Reader | str
        try:
            found = reader_of(self._schema(schema_id), self._referenced)
        except FileNotFoundError:
            self.ping()  # a wrong address finds nothing either
            found = "is not in the registry"
        except SchemaError as error:
            found = str(error)
        until = time.monotonic() + UNKNOWN_FOR_SECONDS
        self._known[schema_id] = _Unusable(found, until) if isinstance(found, str) else found

    def ping(self) -> None:
        try:
            if isinstance(self._ask(self._client.get_schema_types), list):
                return
        except FileNotFoundError:
            pass
        raise RegistryError(f"no Schema Registry answers there; check {SETTING}.url")

    def _schema(self, schema_id: SchemaId) -> Any:
        if isinstance(schema_id, int):
            return self._ask(self._client.get_schema, schema_id, fmt="serialized")
        return self._ask(self._client.get_schema_by_guid, str(schema_id), fmt="serialized")

    def _referenced(self, reference: Any) -> Any:
        name = reference.subject, reference.version
        return self._ask(self._client.get_version, *name, deleted=True, fmt="serialized").schema

    def _ask(self, call: Callable[..., Any], *arguments: object, **options: object) -> Any:
        """The client's own messages may quote a reply, and so a credential."""
        try:
            return call(*arguments, **options)
        except Exception as error:  # of the client, of HTTP, or of a reply that is not its JSON
            status = getattr(error, "http_status_code", None)
            if status in NOT_FOUND:
                raise FileNotFoundError from None
            if status in (401, 403):
                cause = f"refused the login ({status}); check {SETTING}.username and password"
            elif "CERTIFICATE_VERIFY_FAILED" in str(error):
                cause = f"has a certificate that is not trusted; set {SETTING}.ca_file"
            else:
                cause = f"does not answer ({status or type(error).__name__}); check {SETTING}.url"
            raise RegistryError(f"the Schema Registry {cause}") from None


@cache
def registry_of(settings: RegistrySettings) -> Registry | None:
    """One for all partitions, so that each schema is fetched once."""
    return Registry(settings) if settings.url else None


def _configuration(settings: RegistrySettings) -> dict[str, object]:
    given: dict[str, object] = {"url": settings.url, "timeout": DEADLINE, "max.retries": 0}
    files = {"ca": settings.ca_file, "certificate": settings.cert_file, "key": settings.key_file}
    given |= {f"ssl.{name}.location": str(path) for name, path in files.items() if path}
    if password := settings.password:
        given["basic.auth.user.info"] = f"{settings.username}:{password.get_secret_value()}"
    if token := settings.token:
        given["bearer.auth.credentials.source"] = "STATIC_TOKEN"
        given["bearer.auth.token"] = token.get_secret_value()
        given["bearer.auth.logical.cluster"] = ""
    return given
