"""The lines of `ragmeter check`."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from rich.text import Text

from ragmeter.app.terminal.text import console, plain
from ragmeter.metrics import registry

State = Literal["ok", "warn", "FAIL", "off", "skip"]
STYLES = {"ok": "green", "warn": "yellow", "FAIL": "bold red", "off": "dim", "skip": "dim"}


class Finding(NamedTuple):
    state: State
    subject: str
    text: str

    def line(self, width: int = 14) -> Text:
        state = (f"{self.state:<4}", STYLES[self.state])
        return Text.assemble(state, f"  {self.subject:<{width}}  {plain(self.text)}")


class Report:
    """Prints each finding as it is made."""

    def __init__(self) -> None:
        self.failed = False
        self._console = console(stderr=False)

    def add(self, *findings: Finding) -> None:
        for finding in findings:
            self.failed |= finding.state == "FAIL"
            self._console.print(finding.line(), soft_wrap=True)

    def add_metrics(self, findings: list[Finding]) -> None:
        if findings:
            self._console.print()
        for finding in findings:
            self._console.print(finding.line(max(map(len, registry.metrics()))), soft_wrap=True)

    def add_text(self, heading: str, lines: Iterable[str]) -> None:
        self._console.print(f"\n{heading}", style="bold", soft_wrap=True)
        for line in lines:
            self._console.print(plain(line), soft_wrap=True)
