"""What a codec is."""

from abc import ABC, abstractmethod
from typing import ClassVar

from ragmeter.decode.traces.span import Span
from ragmeter.model.event import Event
from ragmeter.model.record import Record
from ragmeter.settings.events import EventSettings

Decoded = Event | list[Span]


class Codec(ABC):
    """Reads one format, or takes off one envelope. Any subclass in `decode/codecs` is used.

    A record passes the codecs once, by rising `order`, until one gives an event or spans.
    """

    order: ClassVar[int]
    """Bytes are parsed as JSON at 50. A codec of another binary format must come before that."""
    reads: ClassVar[type]
    """It is shown only values of this type, such as `bytes` or `dict`."""

    def __init__(self, settings: EventSettings) -> None:
        self.settings = settings

    @abstractmethod
    def decode(self, record: Record) -> Decoded | Record | None:
        """Gives the content, an unwrapped record for the later codecs, or None for another format.

        It raises `InvalidEventError` only for a record that is in its format and is broken. The
        outcome must not depend on earlier records.
        """
