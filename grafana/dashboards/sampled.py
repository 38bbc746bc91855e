"""The health of the scorers that get a sample: the reranker and the judge."""

from grafana_foundation_sdk.builders.dashboard import Row

from grafana.dashboards.board import Board
from grafana.dashboards.panels import dashed, graph
from grafana.dashboards.promql import (
    gauge,
    increase,
    per_second,
    quantiles,
    ratio,
)

PIPELINE = 'pipeline=~"$pipeline"'
NO_JUDGE = "No judge: set judge.model"
NO_RERANKER = "No reranker: run ragmeter fetch-model"
NO_CALLS = "No judge calls: set judge.model, or wait for a sampled event"


def reranker(board: Board) -> None:
    board.with_row(Row("Reranker"))
    board.line(
        8,
        graph(
            "Reranker's sample rate",
            "An event's chance of being reranked. Under 100%, more `reranker.cpu` shows a drop "
            "sooner.",
            {"{{pipeline}}": gauge("avg", "reranker_sample_ratio", PIPELINE, by="pipeline")},
            unit="percentunit",
            empty=NO_RERANKER,
        ).max(1),
        graph(
            "Reranked events",
            "Sampled events a second. An event is shed for want of CPU or of room in the queue.",
            {"{{outcome}}": per_second("reranker_events", PIPELINE, by="outcome")},
            unit="cps",
            empty=NO_RERANKER,
        ),
    )


def judge(board: Board) -> None:
    board.with_row(Row("Judge"))
    hits, calls = per_second("judge_cache_hits"), per_second("judge_calls")
    board.line(
        8,
        graph(
            "Sample rate",
            "An event's chance of being judged, which follows the budget.",
            {"{{pipeline}}": gauge("avg", "judge_sample_ratio", PIPELINE, by="pipeline")},
            unit="percentunit",
            empty=NO_JUDGE,
        ),
        graph(
            "Sampled events a minute",
            "Against `judge.events_per_minute`. An event is shed for want of allowance, of room in "
            "the queue or of a working provider.",
            {
                "{{outcome}}": f"60 * {per_second('judge_events', PIPELINE, by='outcome')}",
                "budget": gauge("sum", "judge_budget_events_per_minute"),
            },
            unit="short",
            empty=NO_JUDGE,
        ).with_override(*dashed("budget", "red")),
        graph(
            "Spend in 24 hours",
            "Dollars spent in the 24 hours before each moment, against `judge.usd_per_day`.",
            {
                "spent": increase("ragmeter_judge_spend_usd_total", over="24h"),
                "budget": gauge("sum", "judge_budget_usd_per_day"),
            },
            unit="currencyUSD",
            empty=NO_JUDGE,
        ).with_override(*dashed("budget", "red")),
    )
    board.line(
        8,
        graph(
            "Judge latency",
            "Time per request to the model.",
            quantiles("judge_call_duration_seconds"),
            unit="s",
            empty=NO_CALLS,
        ),
        graph(
            "Cache hits",
            "The share of requests that the verdict cache saved.",
            {"saved": ratio(hits, f"{hits} + {calls}")},
            unit="percentunit",
            empty=NO_CALLS,
        ).max(1),
        graph(
            "Requests and failures",
            "Requests to the model, retries included, and those that gave no verdict, by cause.",
            {"requests": calls, "failed: {{cause}}": per_second("judge_failures", by="cause")},
            unit="reqps",
            empty=NO_JUDGE,
        ),
        graph(
            "Tokens",
            "Tokens a second that the judge read and wrote.",
            {"{{type}}": per_second("judge_tokens", by="type")},
            unit="cps",
            empty=NO_JUDGE,
        ),
    )
