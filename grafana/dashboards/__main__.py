"""Writes the dashboards' JSON."""

from pathlib import Path

from grafana_foundation_sdk.cog.encoder import JSONEncoder

from grafana.dashboards.health import health
from grafana.dashboards.quality import quality

ROOT = Path(__file__).parents[2]
# A chart can read only its own folder, and a wheel holds only its packages.
FOLDERS = [
    ROOT / parent / "dashboards"
    for parent in ("grafana/generated", "helm/ragmeter/files", "monitor/ragmeter")
]


def render() -> dict[str, str]:
    """Each file's text by its name."""
    encoder = JSONEncoder(sort_keys=True, indent=2)
    return {f"{board.uid}.json": encoder.encode(board) + "\n" for board in (quality(), health())}


if __name__ == "__main__":
    for folder in FOLDERS:
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in render().items():
            (folder / name).write_text(text)
