"""The metrics that ragmeter knows."""

from typing import Literal, get_args

MetricName = Literal[
    "id_based_context_precision",
    "id_based_average_precision",
    "non_llm_context_precision_with_reference",
    "overlap_context_utilization",
    "context_precision",
    "context_utilization",
    "context_relevance",
]
ALL: tuple[MetricName, ...] = get_args(MetricName)
ID_PRECISION, ID_AP, STRING_AP, OVERLAP, PRECISION, UTILIZATION, RELEVANCE = ALL

# In order of preference.
JUDGED = (PRECISION, UTILIZATION, RELEVANCE)
# Set precision cannot exceed references / k, and overlap has no absolute meaning.
WITHOUT_THRESHOLDS = (ID_PRECISION, OVERLAP)
PASS_MARK = 0.7
FLOOR = 0.5
# A mean is shown as poor below the floor, mixed up to this, and good above.
GOOD = 0.8

RAGAS_NAMES = {
    "llm_context_precision_with_reference": PRECISION,
    "llm_context_precision_without_reference": UTILIZATION,
}
