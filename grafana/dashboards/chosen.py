"""Queries about the pipeline and the metrics that are chosen on the quality dashboard."""

from grafana.dashboards.promql import across, increase, scraped, select

PIPELINE, METRIC = 'pipeline="$pipeline"', 'metric=~"$metric"'
RECENT, BASELINE, SCORE = 'window="$window"', 'window="baseline"', 'measure="score"'

NO_SCORES = "No scores yet. They need events with a question, a response or references"
NO_BASELINE = "No baseline yet. It needs ten minutes of scores, or more on light traffic"
NO_LABELS = "No labels: list keys of your events' labels in prometheus.labels"


def of_pipeline(name: str, *matchers: str) -> str:
    """A recorded series."""
    return select(f"ragmeter:{name}", PIPELINE, *matchers)


def recorded(name: str, *matchers: str, by: str = "metric") -> str:
    """`max` only drops labels: a window holds one method at a time."""
    return across("max", of_pipeline(name, METRIC, *matchers), by)


def floor() -> str:
    floors = scraped("ragmeter_score_threshold", PIPELINE, METRIC, 'kind="floor"')
    return across("max", floors, "metric")


def total(counter: str, *matchers: str, by: str = "", over: str = "$window") -> str:
    return increase(f"ragmeter_{counter}", PIPELINE, *matchers, over=over, by=by)
