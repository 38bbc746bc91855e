"""The scorer and the judge that the settings describe."""

from collections.abc import Iterable, Iterator

from ragmeter.events.event import Event
from ragmeter.golden_file import GoldenFile
from ragmeter.judge.blocking import judge_all
from ragmeter.judge.judge import Judge, load_model
from ragmeter.judge.model import Client
from ragmeter.scoring.scorer import Scored, Scorer
from ragmeter.scoring.strings import Similarity
from ragmeter.scoring.workers import score_all
from ragmeter.settings import Settings
from ragmeter.settings.judge import JudgeSettings


class Engine:
    def __init__(
        self, settings: Settings, similarity: Similarity | None = None, client: Client | None = None
    ) -> None:
        self.scorer = Scorer(settings.scoring, similarity)
        path = settings.scoring.golden_set
        self.golden_file = GoldenFile(path, self.scorer) if path else None
        self.model = load_model(settings, client)
        self.judge = Judge(self.model, settings.judge, self.scorer) if self.model else None
        """Has no budget. The stream samples with a judge of its own."""
        self.usd = 0.0
        """What `results` has spent."""

    def results(self, events: Iterable[Event]) -> Iterator[Scored]:
        """Scores and judges every event, in order and in bounded memory."""
        scored = score_all(self.scorer, events)
        if not self.judge:
            yield from scored
            return
        for judgement in judge_all(self.judge, scored):
            self.usd += judgement.ledger.usd
            yield judgement.event, judgement.scored.including(judgement.judged)


def cheap_scorer(settings: Settings) -> Scorer:
    """With the golden set, and without the seconds that loading a judge takes."""
    return Engine(settings.model_copy(update={"judge": JudgeSettings()})).scorer
