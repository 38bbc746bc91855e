"""Settings of the local reranker."""

from pydantic import Field

from ragmeter.settings.base import Section


class RerankerSettings(Section):
    model: str | None = Field("cross-encoder/ms-marco-TinyBERT-L2-v2", min_length=1)
    """A cross-encoder's name on the Hugging Face hub, or a folder. Null switches it off."""
    cpu: float = Field(0.25, gt=0, le=64)
    """The most cores that it keeps busy on average in each replica. Past that, it samples."""
