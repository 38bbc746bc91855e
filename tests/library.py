"""A made-up help desk whose retriever can be broken in several ways. It needs no data."""

import random
from itertools import count, islice

DOCUMENTS, K = 300, 4
_letters = random.Random(0)


def _word():
    return "".join(_letters.choices("bcdfghklmnprstvz", k=3) + _letters.choices("aeiou", k=3))


TOPICS = [[_word() for _ in range(8)] for _ in range(DOCUMENTS // 5)]
OWN = [[_word() for _ in range(30)] for _ in range(DOCUMENTS)]
TEXTS = [" ".join(TOPICS[n // 5] + OWN[n]) + "." for n in range(DOCUMENTS)]
UNCOVERED = [_word() for _ in range(12)]
FOOTER = "Subscribe to our newsletter for offers and news about all of our products and services."


def _ranking(document, question, fault):
    luck = random.Random(question)
    neighbours = [n for n in range(document // 5 * 5, document // 5 * 5 + 5) if n != document]
    ranking = [*luck.sample(neighbours, 4), *luck.sample(range(DOCUMENTS), 10)]
    ranking.insert(luck.choice([0, 0, 0, 1]), document)
    ranking = list(dict.fromkeys(ranking))
    if fault == "unrelated" and luck.random() < 0.5:
        ranking = luck.sample(range(DOCUMENTS), K)
    if fault == "missing":
        ranking = [n for n in ranking if n % 4]
    hits = [(f"doc-{n}", TEXTS[n]) for n in ranking[:K]]
    return {
        "reversed": hits[::-1],
        "footer": [*hits[:-1], ("footer", FOOTER)],
        "twice": [hits[0], (f"{hits[0][0]}-copy", hits[0][1].upper()), *hits[1:-1]],
        "cut": [(f"{name}-0", text[:100]) for name, text in hits],
        "fewer": hits[:2],
        "empty": hits if luck.random() < 0.8 else [],
    }.get(fault, hits)


def _question(document, rng):
    words = rng.sample(TOPICS[document // 5], 2) + rng.sample(OWN[document], 3)
    return " ".join(words) + "?"


def _event(document, question, fault):
    hits = _ranking(document, question, fault)
    quoted = " ".join(hits[0][1].split()[8:28]) if hits else "Sorry."
    return {
        "user_input": question,
        "response": "Do have a look at our help pages." if fault == "vague" else quoted,
        "retrieved_contexts": [text for _, text in hits],
        "retrieved_context_ids": [name for name, _ in hits],
    }


def traffic(fault=None, seed=0, size=1200, popular=0.3):
    """Conversations of three events. A share of the questions are popular, and the rest new."""
    return list(islice(_traffic(fault, random.Random(seed), seed, popular), size))


def _traffic(fault, rng, seed, popular):
    for session in count():
        labels = {"region": rng.choice(["north", "south", "east", "west", "isles"]), "build": 1}
        own = {"isles": "unrelated"}.get(labels["region"]) if fault == "isles" else fault
        if fault == "canary" and rng.random() < 0.15:
            labels["build"], own = 2, "missing"
        strange = fault == "strangers" and rng.random() < 0.3
        for turn in range(3):
            document, wording = rng.randrange(DOCUMENTS), rng
            if rng.random() < popular:
                document = rng.randrange(0, DOCUMENTS, 5)
                wording = random.Random(document)
            question = _question(document, wording)
            if strange:
                question = " ".join(rng.sample(UNCOVERED, 5))
            if fault == "probe" and turn == 0:
                document, question = 0, "Is anybody there?"
            names = {"event_id": f"{seed}-{session}-{turn}", "session_id": f"{seed}-{session}"}
            yield _event(document, question, own) | names | {"labels": labels}


def golden(fault=None, size=200):
    """The same questions every time, each once, with their references."""
    return [
        _event(n, _question(n, random.Random(n)), fault)
        | {"reference_context_ids": [f"doc-{n}"], "reference_contexts": [TEXTS[n]]}
        for n in range(size)
    ]
