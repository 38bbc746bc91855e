"""Which chunks answer the question, as a cross-encoder in this process sees it."""

from collections.abc import Sequence
from threading import Lock

from cachetools import LRUCache

from ragmeter.model.event import Event
from ragmeter.model.metric import Metric, Skip, Verdicts
from ragmeter.reranker.folder import ModelError, digest_of, locate
from ragmeter.sampling.local import LocalScorer
from ragmeter.settings import Settings
from ragmeter.settings.base import SettingsError
from ragmeter.settings.hooks import Hooks

RERANKED = Metric(
    name="reranker_context_relevance",
    side="question",
    needs=("retrieved_contexts", "user_input"),
    # Healthy pipelines average 0.3 to 0.6, and the chunks of another collection 0.01.
    pass_mark=None,
    floor=0.15,
    sensitivity=0.3,
    use="monitoring",
    sampled_by="reranker",
)

# Raise it whenever the same model's verdicts change: it starts a new baseline.
VERSION = "1"

FOREIGN = "unsupported_language"
REMEMBERED_PIPELINES = 1000


class RerankedScorer(LocalScorer):
    name = "reranker"
    kind = "reranked"
    metrics = (RERANKED,)

    def __init__(self, settings: Settings, hooks: Hooks, asked: Sequence[Metric]) -> None:
        # Imported here, so that commands that do not use the model do not load ONNX Runtime.
        from ragmeter.reranker.encoder import CrossEncoder

        super().__init__(settings, hooks, asked)
        self.limits = self.limits._replace(setting="reranker.cpu")
        self._was_foreign = LRUCache[str, bool](REMEMBERED_PIPELINES)
        """For each pipeline, whether the model could not read its latest chunks."""
        self._lock = Lock()
        try:
            if not (folder := locate(settings.reranker.model)):
                raise ModelError(self.missing(settings))
            self._encoder = CrossEncoder(folder)
        except ModelError as error:
            raise SettingsError(f"reranker.model: {error}") from None

    @classmethod
    def missing(cls, settings: Settings) -> str | None:
        if settings.reranker.model is None:
            return "set reranker.model"
        return None if locate(settings.reranker.model) else "run `ragmeter fetch-model`"

    @classmethod
    def baseline(cls, settings: Settings, metric: Metric) -> list[object]:
        """Follows the weights, so that a model keeps its baseline when it is moved."""
        folder = locate(settings.reranker.model)
        return [VERSION, folder and digest_of(folder)]

    def cores(self, settings: Settings) -> float:
        return settings.reranker.cpu

    def verdicts(self, event: Event, metric: Metric) -> Verdicts | Skip:
        question, chunks = event.user_input or "", event.retrieved_contexts or ()
        found = self._encoder.verdicts(question, chunks)
        with self._lock:
            if chunks:
                self._was_foreign[event.pipeline] = found == FOREIGN
                return found
            foreign = self._was_foreign.get(event.pipeline)
        # An empty retrieval has too little text to tell its language. Unless it is skipped as its
        # neighbours are, its zeros are the only scores that a foreign pipeline gets.
        if foreign is None:
            foreign = self._encoder.looks_foreign(question)
        return FOREIGN if foreign else found
