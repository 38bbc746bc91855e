"""Two pipelines with a keyword retriever, of which the unlabelled one can be given a bad index."""

import asyncio
import itertools
import math
import random
import re
import uuid
from collections.abc import AsyncIterator, Callable

import msgspec

from ragmeter.app.demo.corpus import ARTICLES, Article
from ragmeter.model.fields import EventFields
from ragmeter.settings.kafka import KafkaSettings
from ragmeter.sources.kafka.sending import send

LABELLED, UNLABELLED = "chatbot", "support"
TOP_K = 4
NOISE = {"v1": 1.0, "v2": 5.0}
TICKS_PER_SECOND = 10
DECLINE, DECLINING_SHARE = "I don't have that information.", 0.5
# People word a question in many ways. The alerts take a few fixed questions for a probe.
OPENINGS = ("", "Hi! ", "Hi, ", "Hey! ", "Hello. ", "OK. ", "Sorry. ", "Hi all. ")
ENDINGS = ("", " Thanks.", " Thank you!", " Cheers.")


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w{4,}", text.lower()))


def _retrieve(question: str, noise: float, rng: random.Random) -> list[Article]:
    def match(article: Article) -> float:
        return len(_words(question) & _words(article.text)) + rng.gauss(0, noise)

    return sorted(ARTICLES, key=match, reverse=True)[:TOP_K]


def _answer(asked: Article, found: list[Article], rng: random.Random) -> str:
    """Knows only what was retrieved. Without the right article it declines, or quotes another."""
    if asked in found:
        return asked.answer
    return DECLINE if rng.random() < DECLINING_SHARE else found[0].answer


def make_event(pipeline: str, index_version: str, rng: random.Random) -> EventFields:
    asked = rng.choice(ARTICLES)
    found = _retrieve(asked.question, NOISE[index_version], rng)
    event: EventFields = {
        "event_id": uuid.uuid4().hex,
        "pipeline": pipeline,
        "labels": {"index_version": index_version},
        "user_input": f"{rng.choice(OPENINGS)}{asked.question}{rng.choice(ENDINGS)}",
        "response": _answer(asked, found, rng),
        "retrieved_contexts": [article.text for article in found],
        "retrieved_context_ids": [article.id for article in found],
    }
    if pipeline == LABELLED:
        event["reference"] = asked.answer
        event["reference_contexts"] = [asked.text]
        event["reference_context_ids"] = [asked.id]
    return event


async def send_traffic(settings: KafkaSettings, degraded: Callable[[], bool], rate: int) -> None:
    """Sends about `rate` events a second for each pipeline, until cancelled."""
    await send(settings, _traffic(degraded, rate))


async def _traffic(degraded: Callable[[], bool], rate: int) -> AsyncIterator[bytes]:
    rng = random.Random(0)
    per_tick = math.ceil(rate / TICKS_PER_SECOND)
    while True:
        versions = {LABELLED: "v1", UNLABELLED: "v2" if degraded() else "v1"}
        for (pipeline, version), _ in itertools.product(versions.items(), range(per_tick)):
            yield msgspec.json.encode(make_event(pipeline, version, rng))
        await asyncio.sleep(per_tick / rate)
