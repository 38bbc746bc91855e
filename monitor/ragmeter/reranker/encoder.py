"""Says how likely each chunk is to answer a question."""

import hashlib
import math
from collections.abc import Hashable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from typing import NamedTuple

import numpy as np
import onnxruntime
from cachetools import LRUCache, cached
from numpy.typing import NDArray
from tokenizers import Tokenizer

from ragmeter.model.metric import Skip
from ragmeter.reranker.folder import GRAPH, TOKENIZER, ModelError, is_ready, manifest_of
from ragmeter.reranker.reading import can_read, looks_foreign

Tokens = NDArray[np.int32]

# Logits are divided by this. Rerankers are trained to order chunks, and are too sure of each.
TEMPERATURE = 2
# A chunk that is too long for the model is read in windows. They are as short as the passages that
# rerankers learn from, because a model overlooks what comes late in a longer one.
WINDOW_TOKENS = 128
# Neighbouring windows share this part of their length, so that a sentence is whole in one of them.
WINDOW_OVERLAP = 1 / 4
MAX_CHARACTERS = 400_000
REMEMBERED_PAIRS = 50_000
REMEMBERED_TOKENS = 2_000_000
_ENTRY_OVERHEAD_TOKENS = 100


class _Text(NamedTuple):
    key: bytes
    tokens: Tokens
    readable: bool


class CrossEncoder:
    """Computes on the calling thread alone. Several threads may use it at once.

    A pair's verdict depends on that pair alone, and not on what was scored before or beside it.
    """

    def __init__(self, folder: Path) -> None:
        """The folder is from `fetch-model`, or holds a model as the hub keeps it."""
        if is_ready(folder):
            self._load(folder)
        else:
            from ragmeter.reranker.prepare import prepare

            with TemporaryDirectory(ignore_cleanup_errors=True) as ready:
                prepare(folder, Path(ready))
                self._load(Path(ready))
        pairs = LRUCache[Hashable, float](REMEMBERED_PAIRS)
        self._verdict = cached(pairs, lambda q, chunk: q.key + chunk.key, Lock())(self._compute)
        # The same chunks come up for many questions, and tokenizing is a quarter of the work.
        texts = LRUCache[Hashable, _Text](
            REMEMBERED_TOKENS, lambda text: len(text.tokens) + _ENTRY_OVERHEAD_TOKENS
        )
        self._read = cached(texts, _key, Lock())(self._tokenize)

    def _load(self, folder: Path) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.enable_mem_pattern = False  # it would keep a plan for every length of input
        # Without this, 8-bit products overflow on x86 processors that lack VNNI.
        options.add_session_config_entry("session.x64quantprecision", "1")
        try:
            self.manifest = manifest_of(folder)
            self._tokenizer = Tokenizer.from_file(str(folder / TOKENIZER))
            self._session = onnxruntime.InferenceSession(
                folder / GRAPH, options, providers=["CPUExecutionProvider"]
            )
        except Exception as error:  # neither library has a narrower base class
            raise ModelError.damaged(error) from error
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True  # "[SEP]" in a user's text is text
        # The markers before, between and after the two texts, as this tokenizer sets them.
        sample = self._tokenizer.encode("a", "a")
        first, second = sample.sequence_ids.index(0), sample.sequence_ids.index(1)
        self._opening = sample.ids[:first]
        self._separator = sample.ids[first + sample.sequence_ids.count(0) : second]
        self._closing = sample.ids[second + sample.sequence_ids.count(1) :]
        self._chunk_segment = sample.type_ids[second]

    def verdicts(self, question: str, chunks: Sequence[str]) -> list[float] | Skip:
        """From 0 to 1 for each chunk, or the reason why they would be guesses."""
        if obstacle := self.obstacle(question, chunks):
            return obstacle
        asked = self._read(question)
        return [self._verdict(asked, self._read(chunk)) for chunk in chunks]

    def obstacle(self, question: str, chunks: Sequence[str]) -> Skip | None:
        if len(question) + sum(map(len, chunks)) > MAX_CHARACTERS:
            return "too_much_text"
        readable = sum(self._read(chunk).readable for chunk in chunks)
        if not self._read(question).readable or 2 * readable < len(chunks):
            return "unsupported_language"
        return None

    def looks_foreign(self, question: str) -> bool:
        return looks_foreign(question, self._tokenizer, self.manifest.scripts)

    def _tokenize(self, text: str) -> _Text:
        text = text.encode(errors="replace").decode()  # the tokenizer refuses a lone surrogate
        # Unlike `encode`, this lets other threads run meanwhile.
        (tokenized,) = self._tokenizer.encode_batch_fast([text], add_special_tokens=False)
        readable = can_read(text, self._tokenizer, self.manifest.scripts)
        return _Text(_key(text), np.array(tokenized.ids, np.int32), readable)

    def _compute(self, question: _Text, chunk: _Text) -> float:
        if not len(chunk.tokens):
            return 0.0
        logit = max(self._logits(question.tokens, chunk.tokens))
        return round(1 / (1 + math.exp(-logit / TEMPERATURE)), 3)

    def _logits(self, question: Tokens, chunk: Tokens) -> Iterator[float]:
        """One for the whole chunk if it fits, and otherwise one for each window."""
        end = self.manifest.max_tokens // 4
        if len(question) > 2 * end:  # what is asked stands before or after what was pasted
            question = np.concatenate([question[:end], question[-end:]])
        head = [*self._opening, *question.tolist(), *self._separator]
        room = self.manifest.max_tokens - len(head) - len(self._closing)
        for window in [chunk] if len(chunk) <= room else windows(chunk, min(room, WINDOW_TOKENS)):
            tokens = np.concatenate([head, window, self._closing], dtype=np.int32)[None]
            segments = np.zeros_like(tokens)
            segments[:, len(head) :] = self._chunk_segment
            (logit,) = self._session.run(None, {"tokens": tokens, "segments": segments})
            yield logit.item()


def _key(text: str) -> bytes:
    """Stands for the text in memory, which is then bounded by the count of entries."""
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=12).digest()


def windows(tokens: Tokens, size: int) -> list[Tokens]:
    """Overlapping stretches of at most `size` tokens that cover all of them."""
    overlap = int(size * WINDOW_OVERLAP)
    starts = range(0, max(1, len(tokens) - overlap), size - overlap)
    return [tokens[start : start + size] for start in starts]
