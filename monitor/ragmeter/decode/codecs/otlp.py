"""OpenTelemetry traces, in both of OTLP's encodings."""

from ragmeter.decode.codec import Codec
from ragmeter.decode.traces import otlp
from ragmeter.decode.traces.span import Span
from ragmeter.model.record import Record


class OtlpProtobuf(Codec):
    order = 20
    reads = bytes

    def decode(self, record: Record) -> list[Span] | None:
        return otlp.from_protobuf(record.value)


class OtlpJson(Codec):
    order = 60
    reads = dict

    def decode(self, record: Record) -> list[Span] | None:
        return None if otlp.JSON_KEYS.isdisjoint(record.value) else otlp.from_json(record.value)
