"""Events from OpenTelemetry traces.

`otlp` and `phoenix` give spans, whose roles come from `conventions`. A `Trace` waits in the join,
and `evidence` then finds its retrievals and their answers.
"""
