"""Settings of how records become events."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from ragmeter.model.fields import FIELD_NAMES
from ragmeter.settings.base import Duration, Section, nearest
from ragmeter.settings.credentials import Login, Password, Url


def _field(name: str) -> str:
    if name not in FIELD_NAMES:
        raise ValueError(
            f"not a field of an event; did you mean {nearest(str(name), FIELD_NAMES)}?"
        )
    return name


def _path(path: str) -> str:
    import jmespath
    from jmespath.exceptions import JMESPathTypeError

    try:
        with suppress(JMESPathTypeError):
            jmespath.search(path, {})  # compiling alone would miss an unknown function
    except (ValueError, TypeError, RecursionError):
        raise ValueError("expected a JMESPath expression, such as hits[].text") from None
    return path


FieldName = Annotated[str, BeforeValidator(_field, json_schema_input_type=Literal[*FIELD_NAMES])]
FieldPaths = dict[FieldName, Annotated[str, AfterValidator(_path)] | None]


class RegistrySettings(Section):
    url: Url | None = None
    """A Schema Registry with Confluent's API, for Avro and Protobuf records."""
    username: Login | None = None
    """The user or API key."""
    password: Password | None = None
    """Best given as RAGMETER_EVENTS__SCHEMA_REGISTRY__PASSWORD."""
    token: Password | None = None
    """A bearer token, instead of a user and password."""
    ca_file: Path | None = None
    """The authorities to trust, in PEM. Unset means the public ones."""
    cert_file: Path | None = None
    """The client's certificate for mutual TLS, in PEM."""
    key_file: Path | None = None
    """Its private key, unless `cert_file` holds that too."""

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.model_dump(exclude_defaults=True) and not self.url:
            raise ValueError("needs url")
        if bool(self.username) != bool(self.password) or (self.token and self.password):
            raise ValueError("give either username and password, or token")
        if self.key_file and not self.cert_file:
            raise ValueError("a key needs cert_file")
        return self


class EventSettings(Section):
    mapping: FieldPaths = Field(default_factory=dict)
    """For a field of an event, the JMESPath to it in your own JSON; null ignores the field."""
    schema_registry: RegistrySettings = RegistrySettings()
    split_records: bool = False
    """Joins a retrieval and its answer that come as two records with one `event_id`."""
    trace_wait: Duration = 120
    """How long a retrieval in a trace or a split record waits for its answer."""
    trace_memory_mb: float = Field(128, gt=0)
    """The memory for open traces and split records. Past it, the oldest retrievals are skipped."""
