"""The GenAI, OpenInference and messaging vocabularies. Their strings live only here."""

import json
from itertools import zip_longest
from typing import Any

from ragmeter.model.event import Event
from ragmeter.model.observation import Call
from ragmeter.model.result import Result, Score

EVALUATION_EVENT = "gen_ai.evaluation.result"
PROVIDERS = {"gemini": "gcp.gemini", "vertex_ai": "gcp.vertex_ai", "bedrock": "aws.bedrock"}
LABELS = {True: "pass", False: "fail", None: None}
# These keep a span well under the 4 MiB that a collector accepts in one request.
MAX_CHUNKS = 100
MAX_TEXT = 2_000
MAX_ID = 200

Attributes = dict[str, Any]


def _present(attributes: Attributes) -> Attributes:
    return {key: value for key, value in attributes.items() if value is not None}


def _cut(text: str | None, length: int = MAX_TEXT) -> str | None:
    return text[:length] if text else None


def _explanation(score: Score, include_text: bool) -> str | None:
    reasons = enumerate(score.reasons or () if include_text else (), 1)
    return _cut("\n".join(f"{rank}. {reason}" for rank, reason in reasons))


def of_evaluator(event: Event, result: Result, include_text: bool) -> Attributes:
    source = event.source
    attributes: Attributes = {
        "openinference.span.kind": "EVALUATOR",
        "ragmeter.pipeline": result.pipeline,
        "ragmeter.event_id": str(result.event_id),
        "ragmeter.skipped": json.dumps(result.skipped) if result.skipped else None,
        "ragmeter.chunk_ids": [i[:MAX_ID] for i in (result.chunk_ids or ())[:MAX_CHUNKS]] or None,
        "messaging.system": "kafka",
        "messaging.destination.name": source.topic,
        "messaging.destination.partition.id": str(source.partition),
        "messaging.kafka.offset": source.offset,
    }
    for index, (metric, score) in enumerate(result.scores.items()):
        evaluation = {
            "name": metric,
            "score": score.value,
            "label": LABELS[score.passed],
            "explanation": _explanation(score, include_text),
            "annotator_kind": "CODE" if score.reasons is None else "LLM",
            "metadata": json.dumps({"verdicts": score.verdicts[:MAX_CHUNKS]}),
        }
        attributes |= {f"evaluations.{index}.evaluation.{k}": v for k, v in evaluation.items()}
    if include_text:
        chunks = zip_longest((result.chunk_ids or ())[:MAX_CHUNKS], event.retrieved_contexts or ())
        documents = [
            _present({"id": _cut(chunk_id, MAX_ID), "content": _cut(text)})
            for chunk_id, text in list(chunks)[:MAX_CHUNKS]
        ]
        attributes |= {
            "input.value": _cut(event.user_input),
            "output.value": _cut(event.response),
            "gen_ai.retrieval.query.text": _cut(event.user_input),
            "gen_ai.retrieval.documents": json.dumps(documents, ensure_ascii=False),
        }
    return _present(attributes)


def of_evaluation(metric: str, score: Score, include_text: bool) -> Attributes:
    return _present(
        {
            "gen_ai.evaluation.name": metric,
            "gen_ai.evaluation.score.value": score.value,
            "gen_ai.evaluation.score.label": LABELS[score.passed],
            "gen_ai.evaluation.explanation": _explanation(score, include_text),
            "ragmeter.verdicts": list(map(float, score.verdicts[:MAX_CHUNKS])),
        }
    )


def of_failed_evaluation(metric: str, cause: str) -> Attributes:
    return {"gen_ai.evaluation.name": metric, "error.type": cause}


def of_call(call: Call) -> Attributes:
    input_tokens, output_tokens = call.tokens or (None, None)
    return _present(
        {
            "openinference.span.kind": "LLM",
            "gen_ai.operation.name": "chat",
            "gen_ai.provider.name": PROVIDERS.get(call.provider, call.provider),
            "gen_ai.request.model": call.model,
            "gen_ai.usage.input_tokens": input_tokens,
            "gen_ai.usage.output_tokens": output_tokens,
            "llm.model_name": call.model,
            "llm.token_count.prompt": input_tokens,
            "llm.token_count.completion": output_tokens,
            "error.type": call.failure,
        }
    )
