"""Parses JSON as producers really write it."""

import json
import re
from itertools import islice

import msgspec

from ragmeter.model.event import InvalidEventError
from ragmeter.model.fields import BYTES_PER_JSON_VALUE, MAX_RECORD_BYTES

# Up to the next mark that is outside strings and comes before a key or a value.
NEXT_VALUE = re.compile(rb'(?:[^",:\[{]++|"(?:[^"\\]++|\\.)*+"?)*+(?:[,:\[{]|\\?\Z)', re.DOTALL)
SURROGATE = re.compile("[\ud800-\udfff]")

_decode = msgspec.json.Decoder().decode


def parse_json(data: bytes | str, limit: int = MAX_RECORD_BYTES) -> object:
    if len(data) > limit // BYTES_PER_JSON_VALUE:
        check_size(data.encode(errors="replace") if isinstance(data, str) else data, limit)
    try:
        try:
            return _decode(data)
        except ValueError:
            # Producers also write a byte-order mark, NaN for "missing", and half of an emoji
            # where they cut a chunk. The standard library reads those.
            data = data.encode() if isinstance(data, str) else data
            return _whole_characters(json.loads(data, parse_constant=lambda _: None, strict=False))
    except RecursionError:
        raise InvalidEventError("too_deep", "nested too deeply; 500 levels are safe") from None
    except json.JSONDecodeError as error:
        raise InvalidEventError("not_json", f"not JSON: {error.msg} (char {error.pos})") from None
    except UnicodeError:
        raise InvalidEventError("not_json", "not JSON: the text is not UTF-8") from None
    except ValueError:
        raise InvalidEventError("not_json", "not JSON: a number has too many digits") from None


def check_size(data: bytes, limit: int) -> None:
    """Values are counted too, since `{}` takes 30 times its length once it is parsed."""
    if len(data) > limit:
        raise too_large(limit)
    most = limit // BYTES_PER_JSON_VALUE
    could_be_over = sum(map(data.count, b",:[{")) > most
    if could_be_over and next(islice(NEXT_VALUE.finditer(data), most + 2, None), None):
        raise InvalidEventError("too_large", f"over the limit of {most:,} keys and values")


def too_large(limit: int = MAX_RECORD_BYTES) -> InvalidEventError:
    return InvalidEventError("too_large", f"over the limit of {limit >> 20} MiB")


def _whole_characters(value: object) -> object:
    if isinstance(value, str):
        return value if value.isascii() else SURROGATE.sub("?", value)
    if isinstance(value, list):
        return list(map(_whole_characters, value))
    if isinstance(value, dict):
        return dict(
            zip(*(map(_whole_characters, each) for each in (value, value.values())), strict=True)
        )
    return value
