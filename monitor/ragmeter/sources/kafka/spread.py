"""Reads a fair sample of a topic."""

import math
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import accumulate, count
from typing import ClassVar

from ragmeter.sources.kafka.recent import Offsets, Recent

GOLDEN_RATIO = (math.sqrt(5) - 1) / 2


@dataclass
class Spread(Recent):
    """Reads blocks of records in an order that is spread evenly over time and partitions.

    So whenever the reading stops, each record has had the same chance of being in it.
    """

    block: int = 32
    """Long enough to hold most traces whole."""
    whole_below: int = 0
    """With no more records than this, all are read as one slice, and no trace is cut."""
    fetch_bytes: ClassVar[int] = 2**18

    def _slices(self, unread: Offsets) -> Iterator[Offsets]:
        unread = {partition: offsets for partition, offsets in unread.items() if offsets}
        if self.total <= self.whole_below:
            yield unread
            return
        partitions = sorted(unread)
        starts = [0, *accumulate(math.ceil(len(unread[p]) / self.block) for p in partitions)]
        wanted: Offsets = {}
        for number in scattered(starts[-1]):
            index = bisect_right(starts, number) - 1
            partition, start = partitions[index], (number - starts[index]) * self.block
            if partition in wanted:  # a consumer has one position in each
                yield wanted
                wanted = {}
            wanted[partition] = unread[partition][start : start + self.block]
        yield wanted


def scattered(size: int) -> Iterator[int]:
    """Each number below `size` once, and always far from the latest ones."""
    stride = next(n for n in count(round(size * GOLDEN_RATIO)) if math.gcd(n, size) == 1)
    return (step * stride % size for step in range(size))
