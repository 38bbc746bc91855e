"""Parses JSON as producers really write it."""

import json

import msgspec

from ragmeter.model.event import InvalidEventError
from ragmeter.model.fields import MAX_RECORD_BYTES

_decode = msgspec.json.Decoder().decode


def parse_json(data: bytes | str) -> object:
    if len(data) > MAX_RECORD_BYTES:
        raise too_large()
    try:
        try:
            return _decode(data)
        except ValueError:
            # Producers also write a byte-order mark, NaN for "missing", and half of an emoji
            # where they cut a chunk. The standard library reads those.
            data = data.encode() if isinstance(data, str) else data
            lenient = json.loads(data, parse_constant=lambda _: None, strict=False)
            return json.loads(json.dumps(lenient, ensure_ascii=False).encode(errors="replace"))
    except RecursionError:
        raise InvalidEventError("too_deep", "nested too deeply; 500 levels are safe") from None
    except json.JSONDecodeError as error:
        raise InvalidEventError("not_json", f"not JSON: {error.msg} (char {error.pos})") from None
    except UnicodeError:
        raise InvalidEventError("not_json", "not JSON: the text is not UTF-8") from None
    except ValueError:
        raise InvalidEventError("not_json", "not JSON: a number has too many digits") from None


def too_large() -> InvalidEventError:
    return InvalidEventError("too_large", f"over the limit of {MAX_RECORD_BYTES >> 20} MiB")
