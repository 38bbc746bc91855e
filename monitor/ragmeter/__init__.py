"""Context precision for RAG retrieval. `Meter` scores events without Kafka."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ragmeter.api import (
        Comparison,
        EventFields,
        InvalidEventError,
        Meter,
        Result,
        Score,
        SettingsError,
    )

__all__ = [
    "Comparison",
    "EventFields",
    "InvalidEventError",
    "Meter",
    "Result",
    "Score",
    "SettingsError",
]


def __getattr__(name: str) -> object:
    # Imported on first use, so that the command line starts quickly.
    if name in __all__:
        return getattr(import_module("ragmeter.api"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
