"""What a model said, or a chain gave as its answer, in the shapes that libraries give them."""

import re

from ragmeter.decode.traces import conventions
from ragmeter.decode.traces.values import CUT, Attributes, hidden, plain, structured

ANSWER_KEYS = (
    *("answer", "final_answer", "response", "final_response", "reply", "result", "generation"),
    *("output_text", "output", "outputs"),
)
# Where messages are, in the replies of providers and the states of frameworks.
MESSAGE_KEYS = ("messages", "choices", "generations", "replies", "candidates")
WRAPPERS = ("message", "data", "kwargs")
CONTAINERS = (dict, list)
ROLE_KEYS, TEXT_KEYS = ("role", "type"), ("content", "parts", "text")
NOT_THE_MODEL = {"user", "human", "system", "developer", "tool", "function"}
NOT_TEXT = {"reasoning", "thinking", "tool_call_response", "tool_result"}
NOT_SAID = NOT_THE_MODEL | NOT_TEXT
PLACES = (*MESSAGE_KEYS, *WRAPPERS, *TEXT_KEYS, "output")
TOOL_CALLS = {"tool_call", "tool-call", "tool_use", "function_call"}
REPR = re.compile(r"content=|page_content=|messages=\[|<[\w.]+[ (>]|[A-Z]\w+\(")
VERDICT = re.compile(
    r"\W*(?:(?:yes|no|true|false|pass|fail|ok|(?:not |ir|un)?(?:relevant|grounded|safe|supported)"
    r"|10|\d(?:\.\d+)?(?:/\d+)?)\W*$|(?:score|grade|verdict|rating|title)\W*:)",
    re.IGNORECASE,
)
VERDICT_KEY = re.compile(
    r"score|grade|relevan|ground|verdict|halluc|faith|support|valid|safe|flag|title|question"
    r"|quer|suggest|follow"
)


def of_model(attributes: Attributes) -> tuple[object, bool]:
    """The text, and whether it is something other than an answer."""
    reply = _reply(attributes)
    if _calls_a_tool(reply):
        return None, True
    text = _said(reply)
    if isinstance(text, str) and isinstance(value := structured(text), CONTAINERS):
        # Structured output. A list holds queries or suggestions.
        if answer := _answer(value):
            return answer, False
        return text, isinstance(value, list) or bool(VERDICT_KEY.search(" ".join(value).lower()))
    return text, isinstance(text, str) and _is_aside(text)


def of_chain(output: object, attributes: Attributes) -> object:
    answer = _answer(output) or _said(structured(attributes.first(conventions.REPLIES)))
    return None if isinstance(answer, str) and REPR.match(answer) else answer


def is_verdict(text: str) -> bool:
    return VERDICT.match(text) is not None


def _is_aside(text: str) -> bool:
    """A verdict, or nothing but questions, as a rewritten query and suggestions are."""
    if is_verdict(text):
        return True
    return text.rstrip().endswith(("?", "？")) and all(
        line.endswith(("?", "？", ":")) and not re.search(r"\w\w[.!] |。", line)
        for line in filter(None, map(str.strip, text.splitlines()))
    )


def _reply(attributes: Attributes) -> object:
    if messages := attributes.numbered(*conventions.NUMBERED_REPLIES):
        # The first may hold only reasoning, and later ones may be alternatives.
        replies = list(map(_undotted, messages.values()))
        return replies if _calls_a_tool(replies) else next(filter(None, map(_said, replies)), None)
    value = attributes.first((*conventions.REPLIES, *conventions.OUTPUTS))
    parsed = structured(value)
    if isinstance(parsed, list):
        return [_undotted(m) if isinstance(m, dict) and "role" not in m else m for m in parsed]
    # JSON that holds no message is the model's own.
    is_own = isinstance(parsed, dict) and not _calls_a_tool(parsed)
    return (
        value if is_own and isinstance(value, str) and parsed.keys().isdisjoint(PLACES) else parsed
    )


def _undotted(message: dict[str, object]) -> object:
    """The text of a message whose fields have dotted names, or else the message."""
    if any("tool_calls" in key and value for key, value in message.items()):
        return {"type": "tool_call"}
    if text := message.get("message.content") or message.get("completion.text"):
        return text
    listed = message.get("message.contents")
    numbered = plain(message).numbered("message.contents").values()
    parts = [p for p in listed if isinstance(p, dict)] if isinstance(listed, list) else numbered
    kind, content = "message_content.type", "message_content.text"
    return [
        {"type": part.get(kind, "text"), "text": part.get(content)} for part in parts
    ] or message


def _calls_a_tool(value: object, depth: int = 8) -> bool:
    if isinstance(value, dict) and depth:
        if str(value.get("type")) in TOOL_CALLS or value.get("tool_calls") or "toolCallId" in value:
            return True
        value = list(value.values())
    for item in value if isinstance(value, list) and depth else ():
        if isinstance(item, CONTAINERS) and _calls_a_tool(item, depth - 1):
            return True
    return False


def _answer(value: object, depth: int = 6) -> object:
    """Follows the usual names of an answer, or else takes the model's last message."""
    if not (depth and isinstance(value, dict)):
        return value if isinstance(value, str) or value is CUT else None
    for key in ANSWER_KEYS:
        if key in value and (found := _answer(value[key], depth - 1)):
            return found
    if len(value) == 1 and isinstance(inner := next(iter(value.values())), dict):
        return _answer(inner, depth - 1)  # a pipeline's outputs, by component
    is_message = any(str(value.get(key)) in ("ai", "assistant", "constructor") for key in ROLE_KEYS)
    return _said(value) if is_message or any(key in value for key in MESSAGE_KEYS) else None


def _said(value: object, depth: int = 8) -> object:
    """The model's last message, without its reasoning."""
    if not depth or not isinstance(value, CONTAINERS):
        return value if isinstance(value, str) or value is CUT else None
    if isinstance(value, list):
        if value and all(map(_is_part, value)):
            texts = [_said(part, depth - 1) for part in value]
            return "".join(text for text in texts if isinstance(text, str))
        last = _said(value[-1], depth - 1) if value else None
        return None if isinstance(last, str) and REPR.match(last) and not hidden(last) else last
    if str(value.get("role")) in NOT_SAID or str(value.get("type")) in NOT_SAID:
        return None
    for key in PLACES:
        if (inner := value.get(key)) and (text := _said(inner, depth - 1)):
            return text
    return None


def _is_part(item: object) -> bool:
    """A piece of one message, and not a message."""
    if not isinstance(item, dict) or "role" in item or item.keys() & {*WRAPPERS}:
        return False
    kind = str(item.get("type"))
    return kind in NOT_TEXT or kind.endswith("text") or item.keys() <= {"text", "type"}
