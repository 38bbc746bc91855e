"""Keeps the golden set in step with its file."""

import asyncio
import logging
import sqlite3
from collections.abc import Mapping
from pathlib import Path

from ragmeter.decode.mapping import FieldMapping
from ragmeter.metrics.cheap import CheapScoring
from ragmeter.metrics.golden.questions import GoldenSet
from ragmeter.model.fields import MAX_RECORD_BYTES
from ragmeter.settings.base import SettingsError
from ragmeter.sources.files import read_rows

log = logging.getLogger(__name__)

POLL_SECONDS = 2


class GoldenFile:
    """Loads the file at once, and again when it changes.

    At start-up there is no earlier set, so bad rows are skipped and the rest are used. Later, a
    file with any bad row leaves the earlier set in use. `faults` says what is wrong with it.
    """

    def __init__(
        self, path: Path, mapping: Mapping[str, str | None], scoring: CheapScoring
    ) -> None:
        self._mapping = FieldMapping(mapping, "scoring.golden_mapping") if mapping else None
        self._path = path
        self._scoring = scoring
        self._version = self._current_version()
        scoring.golden_set, self.faults = self._read()
        if not scoring.golden_set:
            raise SettingsError(f"scoring.golden_set: {self.faults[0]}")
        if self.faults:
            refused, shown = scoring.golden_set.refused, "; ".join(self.faults)
            log.warning("golden set: rows left out: %d, such as %s", refused, shown)

    def _current_version(self) -> object:
        try:
            # Follows links, which is how Kubernetes swaps a mounted ConfigMap.
            status = self._path.stat()
        except OSError:
            return None
        return status.st_ino, status.st_mtime_ns, status.st_size

    def _read(self) -> tuple[GoldenSet, list[str]]:
        try:
            with self._path.open("rb") as file:
                names = self._mapping.keys if self._mapping else ()
                rows = read_rows(file, str(self._path), names, MAX_RECORD_BYTES)
                golden_set = GoldenSet(rows, self._mapping)
        except OSError as error:
            return GoldenSet(), [f"{self._path}: {error.strerror}"]
        except sqlite3.Error as error:
            return GoldenSet(), [f"{self._path} needs room in the temporary folder: {error}"]
        faults = [f"{refusal.source}: {refusal.message}" for refusal in golden_set.refusals]
        return golden_set, faults if faults or golden_set else [f"{self._path}: no questions"]

    def reload_if_changed(self) -> None:
        if (version := self._current_version()) == self._version:
            return
        self._version = version
        golden_set, self.faults = self._read()
        if self.faults:
            log.error("golden set is broken; keeping the old one", extra={"cause": self.faults[0]})
        else:
            self._scoring.golden_set = golden_set
            log.info("golden set reloaded", extra={"questions": len(golden_set)})

    async def watch(self) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            await asyncio.to_thread(self.reload_if_changed)
