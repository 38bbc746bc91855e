"""Settings of the LLM judge."""

import re
from typing import Annotated

from pydantic import Field

from ragmeter.settings.base import CommaSeparated, Duration, Section


class Price(Section):
    input: float = Field(ge=0)
    """Dollars per million input tokens."""
    output: float = Field(ge=0)
    """Dollars per million output tokens."""

    def of(self, input_tokens: int, output_tokens: int) -> float:
        return (input_tokens * self.input + output_tokens * self.output) / 1e6


class JudgeSettings(Section):
    model: str | None = Field(None, min_length=1)
    """Any litellm model name. Unset means no judge."""
    api_base: str | None = Field(None, pattern="^https?://")
    """The address of your own model server."""
    price: Price | None = None
    """`input` and `output`, in dollars per million tokens. Unset means litellm's price list."""
    events_per_minute: float = Field(30, gt=0)
    """The most events that the whole group judges in a minute."""
    usd_per_day: float = Field(10, gt=0)
    """The most that the whole group spends in 24 hours."""
    sample_rate: float | None = Field(None, gt=0, le=1)
    """A fixed chance of being sampled, still within the budget. Unset follows the budget."""
    pipelines: Annotated[list[str], CommaSeparated] | None = None
    """Samples only these pipelines."""
    labels: dict[str, Annotated[list[str], CommaSeparated]] = Field(default_factory=dict)
    """Samples only events that have one of the listed values for each of these labels."""
    chunks_per_call: int = Field(1, ge=1, le=100)
    """Chunks judged in one request."""
    prompt: str | None = Field(None, min_length=1)
    """Your own criteria, in place of the built-in ones."""
    redact: list[re.Pattern[str]] = Field(default_factory=list)
    """Regular expressions whose matches are removed from all text sent to the judge."""
    concurrency: int = Field(16, ge=1)
    """Requests in flight at once."""
    timeout: Duration = 60
    """The deadline of one request."""
    reasoning_tokens: int = Field(4000, ge=0)
    """Output tokens that a reasoning model may use on top of its verdicts."""
