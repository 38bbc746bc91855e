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
