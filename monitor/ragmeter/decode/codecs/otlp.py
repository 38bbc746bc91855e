"""OpenTelemetry traces, in both of OTLP's encodings and as Phoenix saves them."""

from ragmeter.decode.codec import Codec
from ragmeter.decode.traces import otlp, phoenix
from ragmeter.decode.traces.span import Span
from ragmeter.model.record import Record


class OtlpBytes(Codec):
    order = 20
    reads = bytes

    def decode(self, record: Record) -> list[Span] | None:
        spans = otlp.from_json_text(record.value)
        return otlp.from_protobuf(record.value) if spans is None else spans


class OtlpJson(Codec):
    order = 60
    reads = dict

    def decode(self, record: Record) -> list[Span] | None:
        if phoenix.is_span(record.value):
            return [phoenix.span_of(record.value)]
        return None if otlp.JSON_KEYS.isdisjoint(record.value) else otlp.from_json(record.value)
