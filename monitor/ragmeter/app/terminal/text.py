"""Drawing with characters, and keeping users' text from drawing anything."""

import errno

from rich.console import Console
from rich.table import Column, Table

from ragmeter.metrics import registry
from ragmeter.model.metric import GOOD

BLOCKS = "▁▂▃▄▅▆▇█"


class _Console(Console):
    def on_broken_pipe(self) -> None:
        # Left to click. The SystemExit that rich would raise tears down an event loop.
        raise BrokenPipeError(errno.EPIPE, "Broken pipe")


def console(stderr: bool) -> Console:
    output = _Console(stderr=stderr, markup=False, emoji=False, highlight=False)
    if not output.is_terminal:
        output.width = 200  # a log is searched, so names must stay whole
    return output


def say(text: str, style: str | None = None) -> None:
    """One line on standard error. It may hold users' text."""
    console(stderr=True).print(plain(text), style=style, soft_wrap=True)


def table(*columns: Column) -> Table:
    """Narrow enough for the longest metric name and its figures to fit 80 columns."""
    return Table(*columns, box=None, padding=(0, 1, 0, 0), pad_edge=False)


def plain(text: object) -> str:
    """With control characters, such as escapes and line breaks, spelled out."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(text))


def block(share: float) -> str:
    return BLOCKS[round(share * (len(BLOCKS) - 1))]


def band(metric: str, value: float) -> str:
    """The colour of a mean: poor, mixed or good, for the metrics where that has a meaning."""
    known = registry.metrics().get(metric)  # a published result may be from another version
    if not known or known.floor is None:
        return "cyan"
    if value < known.floor:
        return "red"
    return "cyan" if known.pass_mark is None else "yellow" if value <= GOOD else "green"
