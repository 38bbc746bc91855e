"""Replicas of the real sampled judge on a clock that skips ahead."""

import asyncio
import json
import math
import random
import selectors

from ragmeter.events.decode import to_event
from ragmeter.events.event import Source
from ragmeter.judge.budget import now
from ragmeter.judge.model import JudgeError, Reply
from ragmeter.judge.sampled import SampledJudge
from ragmeter.scoring.scorer import Scorer
from ragmeter.settings.judge import JudgeSettings
from ragmeter.settings.scoring import ScoringSettings

RELEVANCE = "context_relevance"
RUNNING = set()


class SkippingLoop(asyncio.SelectorEventLoop):
    def __init__(self):
        self.clock = 0.0
        loop = self

        class Selector(selectors.SelectSelector):
            def select(self, timeout):
                loop.clock += timeout
                return []

        super().__init__(Selector())

    def time(self):
        return self.clock


def simulate(coroutine):
    with asyncio.Runner(loop_factory=SkippingLoop) as runner:
        return runner.run(coroutine)


class Provider:
    """Answers from the labels, and keeps its own bill."""

    name = provider = "simulated"
    reasons_first = False

    def __init__(self, price):
        self.price = price
        self.bill = []
        self.attempts = []
        self.failure = lambda: None

    async def complete(self, request, max_tokens):
        self.attempts.append(now())
        if cause := self.failure():
            raise JudgeError(cause)
        tokens = (sum(len(message["content"]) for message in request.messages) // 4, 30)
        self.bill.append((now(), self.price.of(*tokens)))
        await asyncio.sleep(1)
        useful = '"useful' in request.messages[-1]["content"]
        return Reply(json.dumps({"verdict": useful}), tokens=tokens)


class Group:
    def __init__(self, replicas=1, seed=0, **settings):
        self.settings = JudgeSettings(**{"price": {"input": 0, "output": 0}} | settings)
        self.provider = Provider(self.settings.price)
        self.rng = random.Random(seed)
        self.samples, self.truths = [], []
        self._scorer = Scorer(ScoringSettings(metrics=[RELEVANCE]))
        self._seed, self._share = seed, 1 / replicas
        self.replicas = [self._replica() for _ in range(replicas)]

    def _replica(self):
        judge = SampledJudge(self.provider, self.settings, self._scorer, self.samples.append)
        judge.budget.set_share(self._share)
        RUNNING.add(task := asyncio.create_task(judge.run()))
        task.add_done_callback(RUNNING.discard)
        return judge, task

    def restart(self, index):
        self.replicas[index][1].cancel()
        self.replicas[index] = self._replica()

    def send(self, quality=0.5, pipeline="p", empty=False, **fields):
        useful, number = not empty and self.rng.random() < quality, len(self.truths)
        chunks = [] if empty else [f"{'useful' if useful else 'other'} {number} " + "word " * 300]
        record = {"user_input": "q", "retrieved_contexts": chunks, "pipeline": pipeline, **fields}
        event = to_event(record | {"event_id": f"{self._seed}-{number}"}, Source())
        self.truths.append(useful)
        judge, _ = self.rng.choice(self.replicas)
        if judge.eligible_metrics(event):
            judge.offer(*self._scorer.score([event])[0], pipeline)

    async def traffic(self, seconds, per_second, event=dict):
        """Poisson arrivals. Both `per_second` and `event` are functions."""
        end = now() + seconds
        while now() < end:
            await asyncio.sleep(self.rng.expovariate(per_second()))
            self.send(**event())

    def judged(self, pipeline=None):
        found = [sample for sample in self.samples if sample.outcome == "judged"]
        return [sample for sample in found if pipeline in (None, sample.pipeline)]

    def estimate(self, weighted=True):
        """The sample's mean and its standard error."""
        pairs = [
            (sample.weight if weighted else 1, sample.judgement.judged.scores[RELEVANCE].value)
            for sample in self.judged()
        ]
        total = sum(w for w, _ in pairs)
        mean = sum(w * y for w, y in pairs) / total
        return mean, math.sqrt(sum((w * (y - mean)) ** 2 for w, y in pairs)) / total

    def truth(self):
        return sum(self.truths) / len(self.truths)
