"""Settings of the Kafka connection and its topics."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, SecretStr, model_validator

from ragmeter.settings.base import Duration, Section


def _joined(value: object) -> object:
    return ",".join(map(str, value)) if isinstance(value, list) else value


def _credential(value: object) -> object:
    if isinstance(value, int | float):  # YAML has already read 0123 as 83
        raise ValueError("expected text; put it in quotes")
    # A Secret that was made with `echo` ends in a line break.
    return value.rstrip("\r\n") if isinstance(value, str) else value


def _changed(section: Section) -> bool:
    return bool(section.model_dump(exclude_defaults=True))


ADDRESS = r"\s*(\[[0-9a-fA-F:.]+\]|[\w.-]+)(:\d{1,5})?\s*"
Addresses = Annotated[
    str,
    Field(pattern=f"^{ADDRESS}(,{ADDRESS})*$"),
    BeforeValidator(_joined, json_schema_input_type=str | list[str]),
]
TOPIC = r"[A-Za-z0-9._-]{1,249}"
Topic = Annotated[str, Field(pattern=f"^{TOPIC}$")]
Topics = Annotated[
    str,
    Field(pattern=rf"^ *{TOPIC} *(, *{TOPIC} *)*$"),
    BeforeValidator(_joined, json_schema_input_type=str | list[str]),
]
Password = Annotated[SecretStr, BeforeValidator(_credential)]
Protocol = Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"]


class TlsSettings(Section):
    ca_file: Path | None = None
    """The authorities to trust, in PEM. Unset means the system's."""
    cert_file: Path | None = None
    """The client's certificate for mutual TLS, in PEM."""
    key_file: Path | None = None
    """Its private key, unless `cert_file` holds that too."""
    key_password: Password | None = None
    """Unlocks an encrypted key."""
    verify_hostname: bool = True
    """Requires a broker's certificate to name the address at which it is reached."""

    @model_validator(mode="after")
    def _key_has_a_certificate(self) -> Self:
        if (self.key_file or self.key_password) and not self.cert_file:
            raise ValueError("a key needs cert_file")
        return self


class SaslSettings(Section):
    mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512"] = "SCRAM-SHA-512"
    """How the password is proved."""
    username: Annotated[str, BeforeValidator(_credential)] | None = None
    """The user to log in as."""
    password: Password | None = None
    """Best given as RAGMETER_KAFKA__SASL__PASSWORD."""


class KafkaSettings(Section):
    bootstrap_servers: Addresses = "localhost:9092"
    """Brokers as host:port, in a list or separated by commas."""
    topic: Topics = "retrieval-events"
    """The topic that holds the events, or several, in a list or separated by commas."""
    group_id: str = Field("ragmeter", min_length=1)
    """The consumer group. Replicas share it."""
    start_from: Literal["earliest", "latest"] = "earliest"
    """Where a new group starts."""
    max_event_age: Duration = 900
    """Older events are scored and published, but neither judged nor seen by alerts."""
    results_topic: Topic | None = None
    """Receives one result per event."""
    dead_letter_topic: Topic | None = None
    """Receives the records that are not events."""
    security_protocol: Protocol | None = None
    """Unset means SASL_SSL with any `sasl` setting, SSL with any `tls` one, or else PLAINTEXT."""
    tls: TlsSettings = TlsSettings()
    sasl: SaslSettings = SaslSettings()

    @property
    def topics(self) -> list[str]:
        return self.topics_of("topic")

    def topics_of(self, setting: str) -> list[str]:
        """The distinct names in a setting such as `topic` or `results_topic`."""
        return list(dict.fromkeys((getattr(self, setting) or "").replace(",", " ").split()))

    @property
    def protocol(self) -> Protocol:
        """A password travels unencrypted only when that is asked for by name."""
        if self.security_protocol:
            return self.security_protocol
        if _changed(self.sasl):
            return "SASL_SSL"
        return "SSL" if _changed(self.tls) else "PLAINTEXT"

    @property
    def uses_tls(self) -> bool:
        return self.protocol.endswith("SSL")

    @property
    def uses_sasl(self) -> bool:
        return self.protocol.startswith("SASL")

    @model_validator(mode="after")
    def _security_agrees(self) -> Self:
        if self.uses_sasl and not (self.sasl.username and self.sasl.password):
            raise ValueError("SASL needs both sasl.username and sasl.password")
        for name, used in {"sasl": self.uses_sasl, "tls": self.uses_tls}.items():
            if not used and _changed(getattr(self, name)):
                raise ValueError(f"security_protocol {self.protocol} would ignore `{name}`")
        return self

    @model_validator(mode="after")
    def _no_loop(self) -> Self:
        if {self.results_topic, self.dead_letter_topic}.intersection(self.topics):
            raise ValueError("results_topic and dead_letter_topic must differ from topic")
        return self
