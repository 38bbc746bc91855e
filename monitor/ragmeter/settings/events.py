"""Settings of how records become events."""

from contextlib import suppress
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field

from ragmeter.model.fields import FIELD_NAMES
from ragmeter.settings.base import Duration, Section, nearest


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


class EventSettings(Section):
    mapping: FieldPaths = Field(default_factory=dict)
    """For a field of an event, the JMESPath to it in your own JSON; null ignores the field."""
    trace_wait: Duration = 120
    """How long a retrieval in a trace waits for its answer."""
    trace_memory_mb: float = Field(128, gt=0)
    """The memory for open traces. Past it, the oldest retrievals are skipped."""
