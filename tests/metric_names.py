"""The names that users depend on, spelled out."""

ID_PRECISION = "id_based_context_precision"
ID_AP = "id_based_average_precision"
STRING_AP = "non_llm_context_precision_with_reference"
OVERLAP = "overlap_context_utilization"
LEXICAL = "lexical_context_relevance"
RERANKED = "reranker_context_relevance"
PRECISION = "context_precision"
UTILIZATION = "context_utilization"
RELEVANCE = "context_relevance"
JUDGED = (PRECISION, UTILIZATION, RELEVANCE)
