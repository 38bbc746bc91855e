"""Scores a JSON Lines file with Ragas's public call. Runs in Ragas's own environment.

Usage: ragas_peer.py FILE cheap DISTANCE | ragas_peer.py FILE judged URL
Prints the scores, and the time that the calls alone took on samples already in memory.
"""

import asyncio
import json
import sys
import time
from pathlib import Path

from langchain_openai import ChatOpenAI
from ragas import SingleTurnSample
from ragas.llms import LangchainLLMWrapper
from ragas.metrics._context_precision import (
    IDBasedContextPrecision,
    LLMContextPrecisionWithReference,
    NonLLMContextPrecisionWithReference,
)
from ragas.metrics._string import DistanceMeasure, NonLLMStringSimilarity


def metrics_for(kind, option):
    if kind == "judged":
        model = ChatOpenAI(model="gpt-4o", base_url=option, api_key="none")
        return [LLMContextPrecisionWithReference(llm=LangchainLLMWrapper(model))]
    similarity = NonLLMStringSimilarity(distance_measure=DistanceMeasure(option))
    return [
        IDBasedContextPrecision(),
        NonLLMContextPrecisionWithReference(distance_measure=similarity),
    ]


async def run(samples, metrics):
    for metric in metrics:
        await metric.single_turn_ascore(samples[-1])  # warms up
    wall, cpu = time.perf_counter(), time.process_time()
    scores = [{m.name: await m.single_turn_ascore(s) for m in metrics} for s in samples]
    return {"wall": time.perf_counter() - wall, "cpu": time.process_time() - cpu, "scores": scores}


file, kind, option = sys.argv[1:]
rows = [json.loads(line) for line in Path(file).read_bytes().splitlines()]
present = {field for field, value in rows[0].items() if value is not None}
metrics = [m for m in metrics_for(kind, option) if m.required_columns["SINGLE_TURN"] <= present]
print(json.dumps(asyncio.run(run([SingleTurnSample(**row) for row in rows], metrics))))
