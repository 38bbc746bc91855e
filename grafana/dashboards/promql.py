"""Pieces of queries. Each selects one namespace and keeps jobs apart, so installs never add up."""

INSTALL = 'job=~"$job", namespace="$namespace"'


def select(name: str, *matchers: str) -> str:
    """For series that describe all replicas together, and so have no instance."""
    return f"{name}{{{', '.join([INSTALL, *matchers])}}}"


def scraped(name: str, *matchers: str) -> str:
    return select(name, 'instance=~"$instance"', *matchers)


def across(aggregate: str, expr: str, by: str = "") -> str:
    return f"{aggregate} by ({f'job, {by}' if by else 'job'}) ({expr})"


def rate(name: str, *matchers: str, by: str = "") -> str:
    return across("sum", f"rate({scraped(name, *matchers)}[$__rate_interval])", by)


def increase(name: str, *matchers: str, over: str, by: str = "") -> str:
    return across("sum", f"increase({scraped(name, *matchers)}[{over}])", by)


def ratio(part: str, whole: str, matching: str = "") -> str:
    """A gap, never NaN, where there was nothing to divide by."""
    return f"{part}\n/{matching} ({whole} > 0)"


def gauge(aggregate: str, name: str, *matchers: str, by: str = "") -> str:
    return across(aggregate, scraped(f"ragmeter_{name}", *matchers), by)


def per_second(counter: str, *matchers: str, by: str = "") -> str:
    return rate(f"ragmeter_{counter}_total", *matchers, by=by)


def quantiles(histogram: str) -> dict[str, str]:
    buckets = rate(f"ragmeter_{histogram}_bucket", by="le")
    levels = {"median": 0.5, "95th percentile": 0.95}
    return {name: f"histogram_quantile({q}, {buckets}) >= 0" for name, q in levels.items()}
