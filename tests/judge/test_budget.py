"""Sampling and spending over simulated time."""

import asyncio
import functools
import itertools
import math
from bisect import bisect_left

import pytest

from ragmeter.model.record import Traffic
from ragmeter.sampling.budget import DAY, fair_level, now, share_of
from tests.judge.simulation import Group, simulate

PRICE = {"input": 2.5, "output": 10}


def simulated(test):
    @functools.wraps(test)
    def run(*arguments, **named):
        simulate(test(*arguments, **named))

    return run


def swing():
    """From 0 at midnight to 1 at noon."""
    return (1 - math.cos(2 * math.pi * now() / DAY)) / 2


def most_in_any_window(bill, seconds):
    times = [time for time, _ in bill]
    totals = [0, *itertools.accumulate(amount for _, amount in bill)]
    return max(totals[bisect_left(times, t + seconds)] - totals[i] for i, t in enumerate(times))


async def a_day(group):
    """Traffic swings tenfold, quality falls as it rises, and one replica restarts."""
    for _ in range(2):
        await group.traffic(
            DAY / 2, lambda: 0.25 * (1 + 9 * swing()), lambda: {"quality": 0.9 - 0.6 * swing()}
        )
        group.restart(0)
    mean, error = group.estimate()
    print(f"truth {group.truth():.4f}, weighted {mean:.4f} ± {error:.4f}")
    print(f"unweighted {group.estimate(weighted=False)[0]:.4f}")
    assert abs(mean - group.truth()) < 2.5 * error
    assert group.estimate(weighted=False)[0] - group.truth() > 5 * error


@simulated
async def test_dollars_are_spent_evenly_and_never_overspent():
    group = Group(replicas=2, price=PRICE, usd_per_day=10)
    await a_day(group)
    bill = group.provider.bill
    running = zip(bill, itertools.accumulate(usd for _, usd in bill), strict=True)
    assert all(total <= 10 * time / DAY for (time, _), total in running)
    print(f"spent ${sum(usd for _, usd in bill):.2f}")
    assert sum(usd for _, usd in bill) >= 9
    hours = [sum(usd for time, usd in bill if time // 3600 == hour) for hour in range(24)]
    assert max(hours) < 1.25 * min(hours)


@simulated
async def test_the_event_limit_is_used_and_never_passed():
    group = Group(replicas=2, events_per_minute=10)
    await a_day(group)
    print(f"judged {len(group.judged())} of {10 * 1440}")
    assert len(group.judged()) >= 0.9 * 10 * 1440
    assert most_in_any_window([(time, 1) for time in group.provider.attempts], 60) <= 10


@simulated
async def test_what_a_quiet_spell_saves_cannot_overspend_the_next_day():
    group = Group(price=PRICE, usd_per_day=1, sample_rate=1)
    await asyncio.sleep(3 * DAY)
    await group.traffic(1.1 * DAY, lambda: 0.05)
    assert 0.95 < most_in_any_window(group.provider.bill, DAY) <= 1
    assert group.replicas[0][0].budget.cost.unused == pytest.approx(3 * 0.96 - 0.04, abs=0.02)


@simulated
async def test_a_crash_loop_with_a_backlog_cannot_overspend():
    group = Group(price=PRICE, usd_per_day=100, sample_rate=1)
    for _ in range(100):
        for _ in range(100):
            group.send()
        await asyncio.sleep(10)
        group.restart(0)
    assert 0 < sum(usd for _, usd in group.provider.bill) <= 100 * 1000 / DAY
    assert len(group.provider.bill) <= 30 * 1000 / 60


@simulated
async def test_calls_that_time_out_are_charged_in_full():
    group = Group(price=PRICE, usd_per_day=10)
    group.provider.failure = lambda: "timeout"
    await group.traffic(3600, lambda: 1)
    least_reservation = 2000 * 2.5e-6 + 200 * 1e-5
    assert 0 < len(group.provider.attempts) * least_reservation <= 10 / 24


@simulated
async def test_a_call_dearer_than_the_allowance_fails_instead_of_waiting_for_ever(caplog):
    group = Group(price=PRICE, usd_per_day=0.01, sample_rate=1)
    group.send()
    await asyncio.sleep(60)
    assert group.samples[0].result.skipped == {"context_relevance": "judge_over_budget"}
    assert "judge.usd_per_day" in caplog.text


@pytest.mark.parametrize("first", [True, False])
@simulated
async def test_one_huge_event_does_not_starve_the_others(first):
    group = Group(price=PRICE)
    await group.traffic(0 if first else 1800, lambda: 1)
    group.send(pipeline="huge", retrieved_contexts=["x" * 20_000] * 200)
    before = len(group.judged())
    await group.traffic(1800, lambda: 1)
    assert len(group.judged()) - before > 100


@simulated
async def test_a_quiet_pipeline_gets_a_fair_share():
    group = Group(events_per_minute=30)
    weights = {"busy": 600, "medium": 60, "quiet": 3}

    def event():
        return {"pipeline": group.rng.choices([*weights], [*weights.values()])[0]}

    await group.traffic(3600, lambda: 663 / 60, event)
    busy, medium, quiet = (len(group.judged(pipeline)) / 60 for pipeline in weights)
    assert quiet == pytest.approx(3, rel=0.2)
    assert busy == pytest.approx(13, rel=0.15)
    assert medium == pytest.approx(13, rel=0.15)


def test_the_fair_level():
    assert fair_level([1, 10, 100], 9) == 4
    assert fair_level([1, 2], 9) == 8


@simulated
async def test_a_fixed_rate_and_filters_pick_the_same_events_everywhere():
    picked = []
    for replicas in (1, 2):
        filters = {"pipelines": ["p"], "labels": {"tier": ["gold", 1]}}
        group = Group(replicas, sample_rate=0.1, events_per_minute=600, **filters)
        for _ in range(1000):
            group.send(labels={"tier": 1})
            group.send(labels={"tier": "free"})
            group.send(labels={"tier": "gold"}, pipeline="other")
            await asyncio.sleep(2)
        assert {(s.weight, s.result.sample_chance) for s in group.samples} == {(10, 0.1)}
        picked.append({sample.event.event_id for sample in group.samples})
    assert picked[0] == picked[1]
    assert 70 < len(picked[0]) < 130
    assert all(int(event_id[2:]) % 3 == 0 for event_id in picked[0])


@simulated
async def test_an_outage_pauses_the_judge_until_a_probe_succeeds():
    group = Group()
    group.provider.failure = lambda: "provider_error" if now() < 600 else None
    await group.traffic(600, lambda: 2)
    assert group.replicas[0][0].scorer.breaker.paused
    assert len([time for time in group.provider.attempts if time > 60]) <= 3 * 540 / 15
    await group.traffic(120, lambda: 2)
    assert not group.replicas[0][0].scorer.breaker.paused
    assert len(group.judged()) > 30


@simulated
async def test_a_refused_pipeline_gets_no_score_and_does_not_move_the_other():
    group = Group(events_per_minute=120)

    def event():
        pipeline = group.rng.choice(["allowed", "forbidden"])
        return {"pipeline": pipeline, "user_input": pipeline, "empty": group.rng.random() < 0.1}

    await group.traffic(3600, lambda: 4, lambda: event() | {"quality": 0.9})
    assert group.judged("forbidden") == []
    assert all(sample.event.retrieved_contexts for sample in group.samples)
    assert group.estimate(pipeline="allowed")[0] == pytest.approx(0.9, abs=0.02)


def like_mtrag(rng):
    """Five chunks and an answer, of about 3,900 input tokens in all."""
    chunks = [f"{rng.random()} " + "word " * rng.randint(100, 900) for _ in range(5)]
    return {"retrieved_contexts": chunks}


ASSUMED, CHEAP = {"input": 5, "output": 25}, {"input": 0.15, "output": 0.6}
SIZING_TABLE = [
    pytest.param(replicas, price, marks=[] if price is ASSUMED else pytest.mark.long)
    for replicas in (1, 2, 5, 8, 20, 41)
    for price in (ASSUMED, PRICE, CHEAP)
]


@pytest.mark.parametrize(("replicas", "price"), SIZING_TABLE)
@simulated
async def test_any_number_of_replicas_spend_most_of_the_first_days_budget(replicas, price):
    group = Group(replicas, price=price)
    per_second = 0.5 if price is CHEAP else 0.02 + replicas / 200
    await group.traffic(DAY, lambda: per_second, lambda: like_mtrag(group.rng))
    spent = sum(usd for _, usd in group.provider.bill)
    print(f"{replicas} replicas at {price}: ${spent:.2f}, {len(group.judged())} events")
    assert 8 <= spent <= 10


@pytest.mark.parametrize("chunks_per_call", [1, 5])
@simulated
async def test_many_replicas_never_overspend_after_a_quiet_day(chunks_per_call):
    group = Group(8, price=ASSUMED, usd_per_day=2, chunks_per_call=chunks_per_call)
    for _ in range(2):
        await asyncio.sleep(DAY)
        await group.traffic(1.2 * DAY, lambda: 0.03, lambda: like_mtrag(group.rng))
        group.restart(0)
    assert 1.6 < most_in_any_window(group.provider.bill, DAY) <= 2


@pytest.mark.parametrize("rates", [[120, 0, 0, 0], [120, 0.1, 0.1, 0.1], [90, 10, 10, 10]])
@simulated
async def test_uneven_partitions_cost_little(rates):
    verdicts = []
    for partitions in ([sum(rates)], rates):
        group = Group(len(partitions), rates=partitions, price=PRICE)
        await group.traffic(7200, lambda: 0.5)
        verdicts.append(len(group.judged()))
    print(rates, verdicts)
    assert verdicts[1] >= 0.93 * verdicts[0]


@pytest.mark.parametrize("rates", [[0, 0, 0], [900, 0, 0], [900, 40, 1], [2, 1, 0.5]])
def test_the_replicas_shares_add_up_to_the_whole(rates):
    shares = [share_of(Traffic([r], rates[:n] + rates[n + 1 :]), 30) for n, r in enumerate(rates)]
    assert sum(shares) == pytest.approx(1)
    assert min(shares) > 0
    assert share_of(Traffic([], rates), 30) == 0


@pytest.mark.parametrize("minutes_apart", [0, 10])
@simulated
async def test_long_events_take_no_more_than_their_pipelines_half(minutes_apart):
    alone = Group(price=PRICE)
    await alone.traffic(4 * 3600, lambda: 0.2)
    expected = len(alone.judged())
    group = Group(price=PRICE)
    for _ in range(12):
        chunks = [f"{group.rng.random()} " + "word " * 4000 for _ in range(20)]
        group.send(pipeline="long", retrieved_contexts=chunks)
        await group.traffic(60 * minutes_apart, lambda: 0.2)
    await group.traffic(4 * 3600 - 12 * 60 * minutes_apart, lambda: 0.2)
    print(expected, len(group.judged("p")), len(group.judged("long")))
    assert len(group.judged("p")) >= expected / 2
    assert group.judged("long")


@simulated
async def test_every_part_of_a_burst_has_the_same_chance():
    group = Group(events_per_minute=600)
    for _ in range(120):
        await asyncio.sleep(30)
        for number in range(400):
            group.send(quality=number >= 100)
    await asyncio.sleep(30)
    weights = [sample.weight for sample in group.judged()]
    assert sum(weights) == 120 * 400
    assert sum(weights) ** 2 / sum(weight**2 for weight in weights) > 0.95 * len(weights)
    assert group.estimate()[0] == pytest.approx(0.75, abs=0.02)
    assert group.reported == group.pending


@simulated
async def test_a_slow_budget_still_judges_recent_events():
    group = Group(events_per_minute=0.05)
    await group.traffic(4 * 3600, lambda: 0.2, lambda: {"pipeline": group.rng.choice("abc")})
    assert len(group.judged()) == 11
    assert max(group.waits) < 900


@simulated
async def test_waiting_events_are_bounded_by_all_that_they_hold():
    group = Group(events_per_minute=6000)
    for _ in range(100):
        group.send(labels={"dump": "x" * 2**20})
    await asyncio.sleep(60)
    assert len(group.judged()) == 24
    assert sum(sample.weight for sample in group.judged()) == 100
