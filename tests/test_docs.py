"""The references match the code, and links lead somewhere."""

import re

import pytest

from docs import settings_page
from ragmeter_exporters.prometheus.families import FAMILIES
from tests.paths import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def test_the_settings_page_is_current():
    assert settings_page.PAGE.read_text(encoding="utf-8") == settings_page.render(), (
        "make generated"
    )


def test_the_series_page_lists_exactly_the_exported_series():
    rows = re.findall(r"^\| (`.*?) \|", (ROOT / "docs/series.md").read_text("utf-8"), re.MULTILINE)
    exported = {name + "_total" * (kind == "counter") for name, (kind, _) in FAMILIES.items()}
    assert set(re.findall(r"`(\w+)`", " ".join(rows))) == exported


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_a_page_and_a_heading(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings}, path
