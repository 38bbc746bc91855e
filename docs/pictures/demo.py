"""Draws docs/demo.png from a real `ragmeter demo` in tmux: `python -m docs.pictures.demo`."""

import shlex
import subprocess
import tempfile
from pathlib import Path

from matplotlib.font_manager import findfont
from PIL import Image, ImageDraw, ImageFont
from rich.console import Console
from rich.terminal_theme import TerminalTheme
from rich.text import Text

from tests.servers.monitor import RAGMETER
from tests.servers.process import wait_for

COLUMNS = 80
# Half of the seconds shown are then before the drop.
MOMENT = "24 s:"
CELL_WIDTH, CELL_HEIGHT, FONT_SIZE, MARGIN = 18, 36, 30, 40
THEME = TerminalTheme(
    (24, 27, 31),
    (216, 219, 224),
    [(0, 0, 0), (242, 93, 102), (115, 191, 105), (240, 200, 80), *[(110, 185, 230)] * 4],
)


def capture():
    with tempfile.TemporaryDirectory() as folder:

        def tmux(*arguments):
            command = ["tmux", "-u", "-f", "/dev/null", "-S", f"{folder}/socket", *arguments]
            return subprocess.run(command, check=True, capture_output=True, text=True).stdout

        def screen():
            text = tmux("capture-pane", "-p", "-e")
            return text if MOMENT in text else None

        tmux("new", "-d", "-x", str(COLUMNS), "-y", "24", shlex.join([str(RAGMETER), "demo"]))
        try:
            return wait_for(screen)
        finally:
            tmux("kill-server")


def draw(screen):
    lines = Text.from_ansi(screen.rstrip()).split()
    size = (COLUMNS * CELL_WIDTH + 2 * MARGIN, len(lines) * CELL_HEIGHT + 2 * MARGIN)
    picture = Image.new("RGB", size, THEME.background_color)
    pen, console = ImageDraw.Draw(picture), Console()
    for row, line in enumerate(lines):
        for column, character in enumerate(line.plain):
            style = line.get_style_at_offset(console, column)
            color = style.color.get_truecolor(THEME) if style.color else THEME.foreground_color
            face = findfont(f"DejaVu Sans Mono:{'bold' if style.bold else 'normal'}")
            pen.text(
                (MARGIN + column * CELL_WIDTH, MARGIN + row * CELL_HEIGHT),
                character,
                tuple(part * 2 // 3 for part in color) if style.dim else color,
                ImageFont.truetype(face, FONT_SIZE),
            )
    return picture


if __name__ == "__main__":
    draw(capture()).save(Path(__file__).parents[1] / "demo.png", optimize=True)
