"""Numbers, ids and missing values, as pandas, NumPy and spreadsheets write them."""

from typing import Any
from unicodedata import normalize

LAST_EXACT_FLOAT = 2**53


def int_if_whole(value: object) -> object:
    """Also None for NaN: pandas turns a column of integers into floats if one is missing."""
    if isinstance(value, float):
        if value != value:
            return None
        if value.is_integer() and abs(value) < LAST_EXACT_FLOAT:
            return int(value)
    return value


def as_id(value: object) -> object:
    if value is None or type(value) is str:
        return value
    value = int_if_whole(native(value))
    return str(value) if type(value).__name__ == "UUID" else value


def native(value: Any) -> object:
    """NumPy's arrays and scalars, and pandas's missing values, as Python's own."""
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    return value.tolist() if hasattr(value, "tolist") else value


def as_number(value: Any) -> float | None:
    """Also from text, with a decimal comma or a per cent sign."""
    try:
        if not isinstance(value, str):
            return float(value)
        text = normalize("NFKC", value).strip().replace(",", ".")
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except (TypeError, ValueError, OverflowError):
        return None
