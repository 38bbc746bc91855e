"""Settings of the Kafka connection and its topics."""

from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from ragmeter.settings.base import Duration, Section
from ragmeter.settings.credentials import Login, Password, Url


def _joined(value: object) -> object:
    return ",".join(map(str, value)) if isinstance(value, list) else value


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
Mechanism = Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER"]
ExtensionName = Annotated[str, Field(pattern="^[A-Za-z]+$")]
ExtensionValue = Annotated[str, Field(pattern="^[ -~]+$")]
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


class OAuthSettings(Section):
    token_url: Url | None = None
    """An OIDC token endpoint, which is asked with `client_id` and `client_secret`."""
    client_id: Login | None = None
    """The client to log in as."""
    client_secret: Password | None = None
    """Best given as RAGMETER_KAFKA__SASL__OAUTH__CLIENT_SECRET."""
    scope: str | None = None
    """The scopes to ask for, separated by spaces."""
    ca_file: Path | None = None
    """The authorities to trust for `token_url`, in PEM. Unset means the system's."""
    token_file: Path | None = None
    """Instead, a file that holds the token. It is read for each new connection."""
    aws_region: str | None = Field(None, pattern=r"^[a-z0-9-]+$")
    """Instead, MSK's IAM login in this region, with the AWS SDK's usual credentials."""
    extensions: dict[ExtensionName, ExtensionValue] = Field(default_factory=dict)
    """SASL extensions, such as Confluent Cloud's logicalCluster and identityPoolId."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        sources = sum(map(bool, (self.token_url, self.token_file, self.aws_region)))
        if _changed(self) and sources != 1:
            raise ValueError("needs exactly one of token_url, token_file and aws_region")
        if len({bool(self.token_url), bool(self.client_id), bool(self.client_secret)}) > 1:
            raise ValueError("token_url, client_id and client_secret go together")
        return self


class SaslSettings(Section):
    mechanism: Mechanism = "SCRAM-SHA-512"
    """How the login is proved. Any `oauth` setting means OAUTHBEARER."""
    username: Login | None = None
    """The user to log in as."""
    password: Password | None = None
    """Best given as RAGMETER_KAFKA__SASL__PASSWORD."""
    oauth: OAuthSettings = OAuthSettings()

    @property
    def uses_tokens(self) -> bool:
        return _changed(self.oauth)

    @property
    def method(self) -> Mechanism:
        return "OAUTHBEARER" if self.uses_tokens else self.mechanism

    @model_validator(mode="after")
    def _one_kind_of_login(self) -> Self:
        if self.uses_tokens and (self.username or self.password):
            raise ValueError("give either oauth, or username and password")
        if self.mechanism == "OAUTHBEARER" and not self.uses_tokens:
            raise ValueError("OAUTHBEARER needs oauth.token_url, token_file or aws_region")
        return self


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
    """Receives each event's result, and those of its samples."""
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
        has_login = self.sasl.uses_tokens or (self.sasl.username and self.sasl.password)
        if self.uses_sasl and not has_login:
            raise ValueError("SASL needs both sasl.username and sasl.password, or sasl.oauth")
        for name, used in {"sasl": self.uses_sasl, "tls": self.uses_tls}.items():
            if not used and _changed(getattr(self, name)):
                raise ValueError(f"security_protocol {self.protocol} would ignore `{name}`")
        return self

    @model_validator(mode="after")
    def _no_loop(self) -> Self:
        if {self.results_topic, self.dead_letter_topic}.intersection(self.topics):
            raise ValueError("results_topic and dead_letter_topic must differ from topic")
        return self
