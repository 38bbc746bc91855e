"""Evaluates the shipped rules in Prometheus, on counters simulated from real mtrag scores.

All the parts take about an hour of CPU time.
"""

from concurrent.futures import ThreadPoolExecutor, as_completed

import click

from benchmarks.alerts import cost, delay, false_alerts, regressions

PARTS = {"delay": delay, "false-alerts": false_alerts, "regressions": regressions, "cost": cost}


@click.command(help=__doc__)
@click.argument("parts", nargs=-1, type=click.Choice(PARTS))
@click.option("--jobs", default=1, help="Cases to run at once. Keep 1 for the cost.")
def main(parts, jobs):
    with ThreadPoolExecutor(jobs) as pool:
        runs = [pool.submit(case) for part in parts or PARTS for case in PARTS[part].CASES]
        for run in as_completed(runs):
            click.echo(run.result())


if __name__ == "__main__":
    main()
