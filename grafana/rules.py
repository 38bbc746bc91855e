"""Writes the committed rule files. `ragmeter rules` writes a set for one installation."""

from pathlib import Path

from ragmeter.rules.files import write
from ragmeter.rules.options import Options

ROOT = Path(__file__).parents[1]
COMMITTED = {
    ROOT / "grafana/generated": Options(),
    # The chart replaces these tokens.
    ROOT / "helm/ragmeter/files": Options(
        selector="__SELECTOR__",
        min_drop="__MIN_DROP__",
        grafana_url="__GRAFANA_URL__",
        runbook_url="__RUNBOOK_URL__",
        datasource_uid="__DATASOURCE_UID__",
        name="__NAME__",
    ),
}

if __name__ == "__main__":
    for folder, options in COMMITTED.items():
        write(folder, options)
