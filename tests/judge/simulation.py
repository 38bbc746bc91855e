"""Replicas of the real sampled judge on a clock that skips ahead."""

import asyncio
import json
import math
import random
import selectors

from ragmeter.decode.events import to_event
from ragmeter.judge.model import JudgeError, Reply
from ragmeter.metrics import judged
from ragmeter.metrics.suite import Suite
from ragmeter.model.event import Position
from ragmeter.model.observation import Observation
from ragmeter.model.record import Traffic
from ragmeter.sampling.budget import now
from ragmeter.sampling.sampler import Sampler
from ragmeter.settings import Settings
from ragmeter.settings.hooks import Hooks
from tests.metric_names import RELEVANCE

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
        if cause := self.failure() or ("forbidden" in str(request.messages) and "filtered"):
            raise JudgeError(cause)
        tokens = (sum(len(message["content"]) for message in request.messages) // 4, 30)
        self.bill.append((now(), self.price.of(*tokens)))
        await asyncio.sleep(1)
        useful = '"useful' in request.messages[-1]["content"]
        return Reply(json.dumps({"verdict": useful}), tokens=tokens)


class Group:
    def __init__(self, replicas=1, seed=0, rates=None, **settings):
        """`rates` are the records a minute of each replica's one partition."""
        judge = {"model": "simulated", "price": {"input": 0, "output": 0}} | settings
        self.settings = Settings.of({"judge": judge, "scoring": {"metrics": [RELEVANCE]}})
        self.provider = Provider(self.settings.judge.price)
        self.rng = random.Random(seed)
        self.samples, self.truths = [], []
        self._scorer = Suite(self.settings, sampled=False).cheap
        self._seed, self._rates = seed, rates or [1000] * replicas
        self.pending = self.reported = 0
        self.waits = []
        self.replicas = [self._replica(index) for index in range(replicas)]

    def _report(self, observation, sample):
        self.reported += 1
        if sample:
            self.samples.append(sample)
            self.waits.append(now() - observation.event.timestamp)

    def _replica(self, index):
        scorer = judged.JudgedScorer(self.settings, Hooks(), [judged.RELEVANCE], self.provider)
        judge = Sampler(scorer, self._report, self.settings.kafka.max_event_age)
        others = [rate for other, rate in enumerate(self._rates) if other != index]
        judge.budget.follow(Traffic([self._rates[index]], others))
        RUNNING.add(task := asyncio.create_task(judge.run()))
        task.add_done_callback(RUNNING.discard)
        return judge, task

    def restart(self, index):
        self.replicas[index][1].cancel()
        self.replicas[index] = self._replica(index)

    def send(self, quality=0.5, pipeline="p", empty=False, **fields):
        useful, number = not empty and self.rng.random() < quality, len(self.truths)
        chunks = [] if empty else [f"{'useful' if useful else 'other'} {number} " + "word " * 300]
        record = {"user_input": "q", "retrieved_contexts": chunks, "pipeline": pipeline, **fields}
        event = to_event(record | {"event_id": f"{self._seed}-{number}"}, Position(), now())
        self.truths.append(useful)
        judge, _ = self.rng.choices(self.replicas, self._rates)[0]
        judge.offer(observation := Observation(*self._scorer.score([event])[0], pipeline))
        self.pending += observation.pending

    async def traffic(self, seconds, per_second, event=dict):
        """Poisson arrivals. Both `per_second` and `event` are functions."""
        end = now() + seconds
        while now() < end:
            await asyncio.sleep(self.rng.expovariate(per_second()))
            self.send(**event())

    def judged(self, pipeline=None):
        found = [sample for sample in self.samples if sample.outcome == "judged"]
        return [sample for sample in found if pipeline in (None, sample.event.pipeline)]

    def estimate(self, weighted=True, pipeline=None):
        """The sample's mean and its standard error."""
        pairs = [
            (sample.weight if weighted else 1, sample.result.scores[RELEVANCE].value)
            for sample in self.judged(pipeline)
        ]
        total = sum(w for w, _ in pairs)
        mean = sum(w * y for w, y in pairs) / total
        return mean, math.sqrt(sum((w * (y - mean)) ** 2 for w, y in pairs)) / total

    def truth(self):
        return sum(self.truths) / len(self.truths)
