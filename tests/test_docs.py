"""The references match the code, and links lead somewhere."""

import re
import subprocess

import pytest

from docs import settings_page
from ragmeter.metrics.registry import metrics
from ragmeter_exporters.prometheus.families import FAMILIES, OF_EACH_SAMPLED
from tests.paths import ROOT
from tests.servers.monitor import RAGMETER

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
EXPORTED, RECORDED = (ROOT / "docs/series.md").read_text("utf-8").split("## Recorded series")


def test_the_settings_page_is_current():
    assert settings_page.PAGE.read_text(encoding="utf-8") == settings_page.render(), (
        "make generated"
    )


def test_the_series_page_lists_exactly_the_exported_series():
    rows = re.findall(r"^\| (`.*?) \|", EXPORTED, re.MULTILINE)
    scorers = {metric.sampled_by for metric in metrics().values()} - {None}
    families = FAMILIES | {f"{s}_{n}": f for s in scorers for n, f in OF_EACH_SAMPLED.items()}
    exported = {name + "_total" * (kind == "counter") for name, (kind, _) in families.items()}
    assert set(re.findall(r"`(\w+)`", " ".join(rows))) == exported


def test_the_recorded_series_on_the_page_exist():
    rules = (ROOT / "grafana/generated/recording-rules.yaml").read_text("utf-8")
    listed = set(re.findall(r"`(ragmeter:\w+:\w+)`", RECORDED))
    assert len(listed) > 10
    assert listed <= set(re.findall(r"record: (\S+)", rules))


def test_the_readmes_sample_is_scored_whole():
    (command,) = re.findall(
        r"^ragmeter (score \S+)", (ROOT / "README.md").read_text("utf-8"), re.MULTILINE
    )
    run = subprocess.run([RAGMETER, *command.split()], cwd=ROOT, capture_output=True, text=True)
    assert run.stderr == "4 scored, 0 unscorable, 0 refused\n"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_page_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings}, path
