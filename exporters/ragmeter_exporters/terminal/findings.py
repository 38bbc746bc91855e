"""The lines of `ragmeter check`."""

from typing import Literal, NamedTuple

from rich.text import Text

from ragmeter_exporters.terminal.text import plain

State = Literal["ok", "warn", "FAIL", "off", "skip"]
STYLES = {"ok": "green", "warn": "yellow", "FAIL": "bold red", "off": "dim", "skip": "dim"}


class Finding(NamedTuple):
    state: State
    subject: str
    text: str

    def line(self, width: int = 14) -> Text:
        state = (f"{self.state:<4}", STYLES[self.state])
        return Text.assemble(state, f"  {self.subject:<{width}}  {plain(self.text)}")
