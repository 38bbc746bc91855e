"""Every use of what aiokafka does not document. Read it again before allowing a new version."""

from ragmeter.sources.kafka.internals.client import (
    Address,
    close,
    committed_metadata,
    connect,
    coordinator_request,
    metadata_request,
    parse_addresses,
)
from ragmeter.sources.kafka.internals.fetching import FETCH_BYTES, take

__all__ = [
    "FETCH_BYTES",
    "Address",
    "close",
    "committed_metadata",
    "connect",
    "coordinator_request",
    "metadata_request",
    "parse_addresses",
    "take",
]
