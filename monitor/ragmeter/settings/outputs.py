"""Settings of what the monitor publishes."""

from typing import Annotated

from pydantic import AfterValidator, Field

from ragmeter.settings.base import CommaSeparated, Section

# A scrape sets these, and renames a series' own. The Prometheus Operator's sets them all.
TARGET_LABELS = ("job", "instance", "namespace", "service", "endpoint", "pod", "container")
TAKEN = ("metric", "pipeline", "label", "le", "quantile", *TARGET_LABELS)


def _free(label: str) -> str:
    if label in TAKEN:
        advice = f"send it under another key, such as {label}_name"
        raise ValueError(f"these label names are taken: {', '.join(TAKEN)}; {advice}")
    return label


LabelName = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]*$"), AfterValidator(_free)]


class HttpSettings(Section):
    host: str = "127.0.0.1"
    """The address of /metrics, /healthz and /readyz."""
    port: int = Field(9464, ge=0, le=65535)
    """Their port; 0 picks a free one."""


class PrometheusSettings(Section):
    labels: Annotated[list[LabelName], CommaSeparated] = Field(default_factory=list)
    """Keys of an event's `labels` by which scores are also exported."""
    max_pipelines: int = Field(100, ge=1)
    """Further pipelines are counted as `_other`."""
    max_label_values: int = Field(200, ge=1)
    """For each label, further pairs of pipeline and value are counted as `_other`."""


class SpanSettings(Section):
    per_second: int = Field(100, ge=1)
    """Above this many events a second, only the judged and the worst get a span."""
    include_text: bool = False
    """Puts the question, answer, chunks and the judge's reasons on spans."""
