"""Remembers, in fixed memory, the keys whose records were given up."""

from hashlib import blake2b
from struct import unpack

MIN_BYTES, MAX_BYTES = 2**11, 2**22
BYTES_PER_KEY = 4  # at which about one key in 3,000 is taken for a lost one


class LostKeys:
    """Two Bloom filters, of which the older is emptied when the newer is full.

    It knows at least the last `size / 8` keys. A false positive skips a retrieval.
    """

    def __init__(self, size: int) -> None:
        self._length = min(max(size // 2, MIN_BYTES), MAX_BYTES)
        self.size = 2 * self._length
        self._filters: list[bytearray] = []
        self._room = 0

    def add(self, key: str) -> None:
        if not self._room:
            self._filters = [bytearray(self._length), *self._filters[:1]]
            self._room = self._length // BYTES_PER_KEY
        self._room -= 1
        for byte, bit in self._places(key):
            self._filters[0][byte] |= 1 << bit

    def __contains__(self, key: str) -> bool:
        places = self._places(key) if self._filters else []
        return any(all(bits[byte] >> bit & 1 for byte, bit in places) for bits in self._filters)

    def _places(self, key: str) -> list[tuple[int, int]]:
        digest = blake2b(key.encode(errors="replace"), digest_size=16).digest()
        return [divmod(number % (8 * self._length), 8) for number in unpack("4I", digest)]
