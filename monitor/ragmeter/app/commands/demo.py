"""`ragmeter demo`."""

import asyncio
import time
from contextlib import nullcontext, suppress

from rich.console import Group
from rich.live import Live
from rich.text import Text

from ragmeter.app.checks.reranker import absent_model
from ragmeter.app.demo.broker import EmbeddedBroker
from ragmeter.app.demo.ending import Ending
from ragmeter.app.demo.traffic import LABELLED, UNLABELLED, send_traffic
from ragmeter.app.monitor import Monitor
from ragmeter.app.terminal.text import console, say
from ragmeter.app.terminal.trends import Trends
from ragmeter.settings import Settings
from ragmeter.settings.kafka import KafkaSettings

HEALTHY_SECONDS = 12
EVENTS_PER_SECOND = 100
LINES_EVERY = 2


def demo(settings: Settings, duration: float) -> None:
    say("Starting an embedded Kafka broker and the monitor ...")
    if advice := absent_model(settings):
        say(f"The reranker is off: {advice}")
    broker = EmbeddedBroker()
    # Whatever the settings say, made-up events never go to a real cluster.
    kafka = KafkaSettings(bootstrap_servers=broker.address)
    broker.create(kafka.topic)
    ours = {
        "kafka": kafka,
        "prometheus": settings.prometheus.model_copy(update={"labels": ["index_version"]}),
    }
    try:
        asyncio.run(_run(settings.model_copy(update=ours), duration))
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None


def _healthy_seconds(duration: float) -> float:
    return min(HEALTHY_SECONDS, duration / 2)


async def _run(settings: Settings, duration: float) -> None:
    trends = Trends(_healthy_seconds(duration))
    ending = Ending()
    monitor = Monitor(settings, [trends, ending])
    show = asyncio.create_task(_show(settings, monitor, trends, duration))
    show.add_done_callback(lambda _: monitor.stop.set())
    try:
        await monitor.run()
    finally:
        show.cancel()
        with suppress(asyncio.CancelledError):
            await show
    if not show.cancelled():
        console(stderr=False).print(ending.explanation(settings))


async def _show(settings: Settings, monitor: Monitor, trends: Trends, duration: float) -> None:
    messages, screen = console(stderr=True), console(stderr=False)
    while not monitor.status.ready:  # noqa: ASYNC110
        await asyncio.sleep(0.1)
    messages.print(f"Metrics are at http://{settings.http.host}:{monitor.port}/metrics")
    messages.print(f"Events of {LABELLED} carry references; those of {UNLABELLED} have none.")
    start, healthy = time.monotonic(), _healthy_seconds(duration)

    def degraded() -> bool:
        return time.monotonic() - start >= healthy

    async with asyncio.TaskGroup() as tasks:
        traffic = tasks.create_task(send_traffic(settings.kafka, degraded, EVENTS_PER_SECOND))
        live = Live(console=screen, auto_refresh=False)
        with live if screen.is_terminal else nullcontext():
            for second in range(1, max(1, round(duration)) + 1):
                await asyncio.sleep(start + second - time.monotonic())
                trends.tick()
                story = Text(f"{second} s: both retrievers are healthy", "green")
                if degraded():
                    news = f"{UNLABELLED} got a bad index at {healthy:.0f} s"
                    story = Text(f"{second} s: {news}", "red")
                if screen.is_terminal:
                    live.update(Group("", trends.render(), story), refresh=True)
                elif second % LINES_EVERY == 0 or second >= round(duration):
                    screen.out(story, *(f"  {line}" for line in trends.lines()), sep="\n")
        traffic.cancel()
