"""What the sections of the settings share."""

import difflib
from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    TypeAdapter,
    ValidationError,
    model_validator,
)
from pydantic_core import PydanticCustomError
from pytimeparse2 import parse


class SettingsError(ValueError):
    """Names each wrong setting, and never quotes a value, which may be a secret."""

    @classmethod
    def of(cls, error: ValidationError) -> "SettingsError":
        lines = []
        for fault in error.errors():
            path = [*fault["loc"], fault.get("ctx", {}).get("key")]
            key = ".".join(str(part) for part in path if part not in (None, "[key]"))
            message = fault["msg"].removeprefix("Value error, ")
            lines.append(f"{key}: {message}" if key else message)
        return cls("\n".join(lines))


def nearest(word: str, choices: Iterable[str]) -> str:
    return difflib.get_close_matches(word, list(choices), n=1, cutoff=0)[0]


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _name_the_nearest_key(cls, given: Any) -> Any:
        if given is None:  # a YAML heading whose keys are all commented out
            return {}
        for key in given if isinstance(given, dict) else ():
            if key not in cls.model_fields:
                context = {"key": str(key), "nearest": nearest(str(key), cls._keys())}
                message = "unknown setting; did you mean {nearest}?"
                if context["nearest"] == key:
                    message = "nest it under its section instead of using a dot"
                raise PydanticCustomError("unknown_key", message, context)
        return given

    @classmethod
    def _keys(cls) -> Iterable[str]:
        """Every key at or below this section, dotted."""
        for name, field in cls.model_fields.items():
            yield name
            if isinstance(field.annotation, type) and issubclass(field.annotation, Section):
                yield from (f"{name}.{key}" for key in field.annotation._keys())


def _seconds(value: object) -> object:
    if isinstance(value, str) and (value := parse(value)) is None:
        raise ValueError("expected a duration such as 90s, 15m or 2h")
    return value


def _split(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


Duration = Annotated[
    float, Field(gt=0), BeforeValidator(_seconds, json_schema_input_type=float | str)
]
Fraction = Annotated[float, Field(ge=0, le=1)]
# Lets the environment and flags write a list as "a,b".
CommaSeparated = BeforeValidator(_split)
to_seconds = TypeAdapter[float](Duration).validate_python
