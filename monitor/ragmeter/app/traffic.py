"""Sends made-up events to the Kafka at BROKER until stopped.

The pipeline `support` is healthy, gets a bad index, recovers, and so on. `chatbot` stays healthy.
"""

import asyncio
import time

import click

from ragmeter.app import logs
from ragmeter.app.demo.traffic import send_traffic
from ragmeter.app.options import seconds
from ragmeter.settings import Settings
from ragmeter.settings.base import SettingsError


@click.command(help=__doc__, context_settings={"show_default": True})
# Never taken from the settings, so that made-up events reach only a cluster that was named.
@click.argument("broker")
@click.option("--topic", default=Settings().kafka.topic)
@click.option("--healthy", callback=seconds, default="30m", metavar="TIME", help="Before a drop.")
@click.option("--bad", callback=seconds, default="15m", metavar="TIME", help="A drop's length.")
@click.option("--rate", type=click.IntRange(1), default=10, help="Events a second per pipeline.")
def main(broker: str, topic: str, healthy: float, bad: float, rate: int) -> None:
    logs.configure(json=False)
    start = time.monotonic()

    def degraded() -> bool:
        return (time.monotonic() - start) % (healthy + bad) >= healthy

    try:
        kafka = Settings.of({"kafka": {"bootstrap_servers": broker, "topic": topic}}).kafka
        asyncio.run(send_traffic(kafka, degraded, rate))
    except SettingsError as error:
        raise click.UsageError(str(error)) from None
    except OSError as error:
        raise click.ClickException(str(error)) from None


if __name__ == "__main__":
    main()
