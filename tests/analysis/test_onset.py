"""Finding when traffic changed."""

import pytest

from ragmeter.analysis.compare import suite_for
from ragmeter.analysis.onset import onset_of
from ragmeter.analysis.sample import Sample
from ragmeter.decode.events import to_event
from ragmeter.model.event import Position
from ragmeter.settings import Settings
from tests.library import traffic


def onset_in(events):
    sample = Sample(suite_for(Settings(), sampled=False))
    sample.add_timed([(to_event(each, Position(row=n)), n) for n, each in enumerate(events, 1)])
    return onset_of(sample.rows("default"))


@pytest.mark.parametrize("fault", ["missing", "reversed", "twice", "isles", "canary", "vague"])
def test_a_change_is_found(fault):
    onset = onset_in(traffic(size=1200) + traffic(fault, seed=1, size=400))
    assert onset.row.time == pytest.approx(1200, abs=50)
    assert onset.earliest <= 1201 <= onset.latest


def test_a_release_that_harmed_nothing_does_not_draw_attention_from_a_fault():
    released = [
        each | {"labels": {"build": 2}} for each in traffic(seed=1) + traffic("cut", 2, 300)
    ]
    assert onset_in(traffic(size=600) + released).row.time == pytest.approx(1800, abs=20)


@pytest.mark.parametrize("size", [10, 100, 1500])
def test_steady_traffic_has_none(size):
    assert onset_in(traffic(size=size, seed=size)) is None
