"""Says how likely each chunk is to answer a question."""

import hashlib
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import onnxruntime
from cachetools import LRUCache
from numpy.typing import NDArray
from tokenizers import Tokenizer

from ragmeter.model.metric import Skip
from ragmeter.reranker.folder import GRAPH, TOKENIZER, ModelError, is_ready, manifest_of
from ragmeter.reranker.reading import can_read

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
    """Computes on the calling thread, and is for one thread at a time.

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
        self.computed = self.remembered = 0
        """Counts of pairs."""
        self._pairs = LRUCache[bytes, float](REMEMBERED_PAIRS)
        # The same chunks come up for many questions, and tokenizing is a quarter of the work.
        self._texts = LRUCache[bytes, _Text](
            REMEMBERED_TOKENS, lambda text: len(text.tokens) + _ENTRY_OVERHEAD_TOKENS
        )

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

    def _read(self, text: str) -> _Text:
        encoded = text.encode(errors="replace")  # the tokenizer refuses half a surrogate pair
        key = hashlib.blake2b(encoded, digest_size=12).digest()
        if (known := self._texts.get(key)) is None:
            text = encoded.decode()
            tokens = self._tokenizer.encode(text, add_special_tokens=False).ids
            readable = can_read(text, self._tokenizer, self.manifest.scripts)
            known = self._texts[key] = _Text(key, np.array(tokens, np.int32), readable)
        return known

    def _verdict(self, question: _Text, chunk: _Text) -> float:
        if not len(chunk.tokens):
            return 0.0
        key = question.key + chunk.key
        if (verdict := self._pairs.get(key)) is None:
            logit = max(self._logits(question.tokens, chunk.tokens))
            verdict = self._pairs[key] = round((1 + math.tanh(logit / TEMPERATURE / 2)) / 2, 3)
            self.computed += 1
        else:
            self.remembered += 1
        return verdict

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


def windows(tokens: Tokens, size: int) -> list[Tokens]:
    """Overlapping stretches of at most `size` tokens that cover all of them."""
    overlap = int(size * WINDOW_OVERLAP)
    starts = range(0, max(1, len(tokens) - overlap), size - overlap)
    return [tokens[start : start + size] for start in starts]
