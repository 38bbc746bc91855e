"""Evaluates the shipped rules in Prometheus, on counters simulated from real mtrag scores.

All the parts take about 90 minutes of CPU time, and false-alerts 60 of those.
"""

from concurrent.futures import ThreadPoolExecutor, as_completed

import click

from benchmarks.alerts import cost, delay, false_alerts, regressions

PARTS = {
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
