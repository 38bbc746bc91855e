"""What a tracer's vocabulary has to declare."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from ragmeter.decode.traces.span import Role
from ragmeter.decode.traces.values import Attributes


@dataclass(frozen=True, kw_only=True)
class Convention:
    """The names of attributes, each in order of preference.

    Spans mix vocabularies, so only the role comes from one convention. The other names are
    looked for on every span.
    """

    kind: str
    """The attribute that says what a span is."""
    roles: Mapping[str, Role] = field(default_factory=dict)
    """By the value of `kind`, in lower case."""
    role: Callable[[str, Attributes, str], Role | None] | None = None
    """For the other values, given the value, the attributes and the instrumentation's name."""
    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    """Whatever the traced function took and returned."""
    queries: tuple[str, ...] = ()
    documents: tuple[str, ...] = ()
    prompts: tuple[str, ...] = ()
    """These hold parts of one prompt, so all are read."""
    replies: tuple[str, ...] = ()
    numbered_prompts: tuple[str, ...] = ()
    numbered_replies: tuple[str, ...] = ()
    """Prefixes of messages that take an attribute for each field."""
    sessions: tuple[str, ...] = ()
