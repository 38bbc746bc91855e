"""When silence is an outage, and when a service has merely closed."""

import pytest

from ragmeter.rules.options import DAY, HOUR
from tests.rules.promtool import query, shipped
from tests.rules.series import counter, events, gauge

RULES = shipped("traffic", "alerts", alerts=["RagmeterNoEvents"])
# Only the counts and what is usual, for speed.
RULES[0]["rules"] = [
    rule for rule in RULES[0]["rules"] if rule["record"].endswith(("events:recent", "events:usual"))
]
EVER = 'present_over_time(ALERTS{alertstate="firing"}[30d])'
BUSY = DAY + HOUR
UP = gauge("up", (2 * DAY, 1))


def ask(series, *questions):
    return [bool(found) for found in query(RULES, series, questions, evaluation_interval="5m")]


def test_nights_and_weekends_are_no_outage_even_the_first():
    """Open from 08:00 to 18:00 on five days of seven, until an outage on the second Tuesday."""
    workday = [(8 * HOUR, 0), (10 * HOUR, 10), (6 * HOUR, 0)]
    series = events(*workday * 5, (2 * DAY, 0), *workday, (DAY, 0)) | gauge("up", (9 * DAY, 1))
    assert ask(series, (EVER, 8 * DAY + 8 * HOUR), (EVER, 8 * DAY + 9 * HOUR)) == [False, True]


def test_a_service_that_never_idles_is_missed_from_its_second_day_and_for_as_long_as_it_is_gone():
    firing = 'ALERTS{alertstate="firing"}'
    assert ask(events((BUSY, 10)) | UP, (firing, BUSY + 45), (firing, 2 * DAY - HOUR)) == [
        True,
        True,
    ]


SILENT = {
    "flowing": events((2 * DAY, 10)) | UP,
    "always sparse": events((BUSY, 0.5), (HOUR, 0)) | UP,
    "only a backlog came": events((BUSY, 10))
    | counter("late_events", (BUSY, 10), pipeline="support")
    | UP,
    "the monitor is down": events((BUSY, 10)) | gauge("up", (BUSY, 1), (2 * HOUR, 0)),
    "invalid records stop": events((BUSY, 10), outcome="invalid", pipeline="_unknown") | UP,
}


@pytest.mark.parametrize("case", SILENT)
def test_is_silent(case):
    assert ask(SILENT[case], (EVER, BUSY + HOUR)) == [False]
