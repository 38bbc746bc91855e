"""Lists that were saved as text: JSON, Python's repr, NumPy's repr, or a bare value."""

import ast
import re
from contextlib import suppress
from itertools import islice

import msgspec

from ragmeter.decode.json_text import parse_json
from ragmeter.decode.names import RETRIEVAL
from ragmeter.model.event import InvalidEventError
from ragmeter.model.fields import MAX_CHUNKS

NOT_AVAILABLE = frozenset({"", "nan", "NaN", "<NA>", "NA", "N/A", "n/a", "#N/A"})
NULLS = frozenset({"nan", "NaN", "<NA>", "None", "null", "NULL"})
MISSING = NOT_AVAILABLE | NULLS
SET = re.compile(r"""\{\s*(?:['"]|np\.).*\}|\{[\d\s,.]+\}|set\(\)""", re.DOTALL)
OBJECT_START = re.compile(r"""\{\s*(?:'[^']*'|"[^"]*"|\d+)\s*:""")
SERIES_END = re.compile(r"\n(?:\w+: .*, )?dtype: \w+\Z")
PANDAS_ARRAY = re.compile(r"<\w*Array>\s*(\[.*\])\s*Length: .*", re.DOTALL)
LIST_START = re.compile(r"""\s*+(?:array\()?[\[(]\s*(?:\(?u?['"“‘{]|\(?[\w.]+\(|[\])]\s*$)""")
TOKEN = re.compile(
    r"""(?P<text>u?(?:'[^']*+'|"[^"]*+"))|(?P<word>[\w.+-]++)|(?P<space>\s++)|(?P<quote>['"])|.""",
    re.DOTALL,
)
STRAY_BACKSLASH = re.compile(r"\\(?![abfnrtvxuU0-3])")
BACKSLASH = r"\x5c"
WORD = re.compile(
    r"[A-Za-z_]\w*+(?:\.[A-Za-z_]\w*+)*+|[+-]?(?:inf|\d++\.?\d*+(?:e[+-]?\d+)?)", re.ASCII
)
MAX_TOKENS = 100 * MAX_CHUNKS
NUMBER_WRAPPING = re.compile(r"np\.float\d\d|array|dtype=\w+|[][(),;|]")
WHOLE_FLOAT = re.compile(r"(-?\d+)\.0?")
ROUNDED = re.compile(r"\d\.\d+[eE]\+\d+")
NAMES = {
    "nan": None,
    "NaN": None,
    "null": None,
    "inf": None,
    "true": True,
    "false": False,
    "object": None,
}
JOINING_SEMICOLON = re.compile(r"(?<!&amp)(?<!&nbsp)(?<!&quot)(?<!&[lg]t)(?<!&#\d\d);\w")
SENTENCE_ENDS = tuple(".!?。！？")
EXCEL_CELL = 32_767
AS_A_LIST = 'write it as a list, such as ["a", "b"]'


def is_list(cell: str) -> bool:
    return LIST_START.match(cell) is not None


def json_list(text: str, field: str) -> object:
    """A producer can send JSON, so a stream is spared the slow reading of reprs."""
    try:
        return parse_json(text)
    except InvalidEventError:
        raise _bad(
            field, "is a list saved as text, and not as JSON; send the list itself"
        ) from None


def as_list(cell: str, field: str) -> str:
    """The repr of a set or of a pandas array, as that of a list."""
    bare = cell.strip()
    if array := PANDAS_ARRAY.fullmatch(bare):
        return array[1]
    is_object = OBJECT_START.match(bare)
    if SERIES_END.search(bare[-100:]) or (is_object and field.endswith("_ids")):
        raise _bad(field, f"is a pandas Series or an object; {AS_A_LIST}")
    if is_object or not SET.fullmatch(bare):
        return cell
    if field in RETRIEVAL:
        raise _bad(field, f"is a set, which has no order; {AS_A_LIST}")
    return "[]" if bare == "set()" else f"[{bare[1:-1]}]"


def literal(cell: str, field: str) -> object:
    """The value of a JSON, Python or NumPy literal. Nothing is executed."""
    with suppress(ValueError, RecursionError):
        return msgspec.json.decode(cell)
    try:
        skeleton, texts = _skeleton(cell.strip(), field)
        return _value(ast.parse(skeleton, mode="eval").body, texts)
    except InvalidEventError:
        raise
    except (SyntaxError, ValueError, TypeError, RecursionError, MemoryError):
        if cell.rstrip().endswith(("]", ")", "}")):
            raise _bad(field, f"has a misplaced quote, comma or bracket; {AS_A_LIST}") from None
        excel = ", as Excel does at 32,767 characters" if len(cell) == EXCEL_CELL else ""
        raise _bad(field, f"is a list that was cut short{excel}, or has text after it") from None


def ids(cell: str, field: str) -> object:
    cell = cell.strip()
    if is_list(cell):
        return literal(cell, field)
    if cell.startswith("["):
        if not cell.endswith("]"):
            raise _bad(field, "is a list that was cut short")
        items = cell[1:-1].split("," if "," in cell else None, MAX_CHUNKS)
        return [each for item in items if item.strip() for each in _bare_id(item.strip(), field)]
    if re.search(r"[,;|\n]", cell):
        raise _bad(field, f"could be one id or several; {AS_A_LIST}")
    return _bare_id(cell, field)


def numbers(cell: str) -> list[float] | None:
    """None for anything but a list of numbers, since the event can be scored without them."""
    items = NUMBER_WRAPPING.sub(" ", cell).split(None, MAX_CHUNKS)
    try:
        return list(map(float, items))
    except ValueError:
        return None


def too_many(field: str) -> InvalidEventError:
    return InvalidEventError("too_large", f"{field} is over the limit of {MAX_CHUNKS:,} items")


def _bare_id(cell: str, field: str) -> list[str | None]:
    if cell == "...":
        raise _elided(field)
    if ROUNDED.fullmatch(cell):
        raise _bad(field, "holds a number that a spreadsheet has rounded; format it as text")
    if number := WHOLE_FLOAT.fullmatch(cell):
        # pandas's 2, or section 2.0. References are a set, so they can hold both.
        return [number[1]] if field in RETRIEVAL or cell.endswith(".") else [number[1], cell]
    return [None if cell in NULLS else cell]


def piped(cell: str, field: str) -> list[str]:
    """DeepEval joins chunks with a bar, or reads them joined by semicolons, with no spaces."""
    if "|" not in cell and JOINING_SEMICOLON.search(cell):
        chunks = cell.split(";", MAX_CHUNKS)
        if not all(chunk.endswith(SENTENCE_ENDS) for chunk in chunks[:-1]):
            raise _bad(field, f"has a ; and could be one chunk or several; {AS_A_LIST}")
        return chunks
    chunks = cell.split("|", MAX_CHUNKS)
    if " | " in cell or not all(chunk.strip() for chunk in chunks):
        raise _bad(field, f"has a | that may or may not end a chunk; {AS_A_LIST}")
    return chunks


def _bad(field: str, fault: str) -> InvalidEventError:
    return InvalidEventError("bad_cell", f"{field} {fault}")


def _elided(field: str) -> InvalidEventError:
    return _bad(field, "has '...' where NumPy or pandas left items out; save it with .tolist()")


def _skeleton(cell: str, field: str) -> tuple[str, list[str]]:
    """The cell as Python, with each string replaced by its place in a list of them.

    NumPy writes no commas, and Python would join such neighbours into one string.
    """
    parts: list[str] = []
    texts: list[str] = []
    after_value = spaced = False
    # Once these are escaped by number, a string simply ends at its next quote.
    cell = cell.replace("\\\\", BACKSLASH).replace(r"\'", r"\x27").replace(r"\"", r"\x22")
    tokens = TOKEN.finditer(cell)
    for token in islice(tokens, MAX_TOKENS):
        kind, text = token.lastgroup, token[0]
        if kind == "space":
            spaced = True
            continue
        if text == "...":
            raise _elided(field)
        if after_value and (kind or text == "{"):
            if not spaced:
                raise SyntaxError
            parts.append(",")
        if kind == "quote" or text == "#" or (kind == "word" and not WORD.fullmatch(text)):
            raise SyntaxError
        if kind == "text":
            parts.append(f"'{len(texts)}'")
            texts.append(_unquoted(text))
        else:
            parts.append(text)
        after_value, spaced = bool(kind) or text in ")]}", False
    if next(tokens, None):
        raise too_many(field)
    return "".join(parts), texts


def _unquoted(token: str) -> str:
    """A raw line break, or a backslash that starts no escape, stands for itself."""
    text = token.removeprefix("u")[1:-1].replace(r"\/", "/")
    text = STRAY_BACKSLASH.sub(lambda _: BACKSLASH, text)
    text = text.encode("latin-1", "backslashreplace").decode("unicode_escape")
    if text.isascii():
        return text
    # Joins the halves of an emoji, and replaces a lone one.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _value(node: ast.expr | None, texts: list[str]) -> object:
    match node:
        case ast.Constant(str(place)):
            return texts[int(place)]
        case ast.List(items) | ast.Tuple(items):
            return [_value(item, texts) for item in items]
        case ast.Dict(keys, values):
            return {_value(k, texts): _value(v, texts) for k, v in zip(keys, values, strict=True)}
        case ast.Name(name) if name in NAMES:
            return NAMES[name]
        case ast.Call(args=[inner]):  # np.str_('a'), array([...], dtype=object), UUID('...')
            return _value(inner, texts)
        case ast.Call(keywords=keywords):  # Document(page_content='...')
            return {keyword.arg: _value(keyword.value, texts) for keyword in keywords}
        case ast.Constant() | ast.UnaryOp():
            return ast.literal_eval(node)
    raise ValueError
