"""Evaluates the shipped rules in Prometheus, on the sums that the monitor keeps for scored events.

It needs `ragmeter fetch-model`. The variable WORLD chooses the world of make_incident.py.
"""

from concurrent.futures import ThreadPoolExecutor, as_completed

import click

from benchmarks.alerts import cost, delay, false_alerts, faults, regressions

PARTS = {
    "faults": faults.CASES,
    "repeats": faults.REPEAT_CASES,
    "after-a-week": faults.WEEK_CASES,
    "delay": delay.CASES,
    "regressions": regressions.CASES,
    "false-alerts": false_alerts.CASES,
    "false-alerts-model": false_alerts.MODEL_CASES,
    "cost": cost.CASES,
}


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--jobs", default=1, help="Cases to run at once. Keep 1 for the cost.")
def main(parts, jobs):
    with ThreadPoolExecutor(jobs) as pool:
        runs = [pool.submit(case) for part in parts or PARTS for case in PARTS[part]]
        for run in as_completed(runs):
            click.echo(run.result())


if __name__ == "__main__":
    main()
