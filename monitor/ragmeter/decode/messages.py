"""The text in a chat message, or in the reply of a model's API or of a chain."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

MAX_DEPTH = 8
CONTENT = ("content", "text", "parts", "blocks", "kwargs", "message", "messages")
ALTERNATIVES = ("choices", "candidates")


class Speaker(NamedTuple):
    roles: tuple[str, ...]
    keys: tuple[str, ...]
    """Where the text may be, in the order of trying."""


USER = Speaker(("user", "human"), ("question", "query", "input", *CONTENT))
MODEL = Speaker(
    ("assistant", "ai", "model"),
    ("answer", "response", "output_text", *CONTENT, *ALTERNATIVES, "output"),
)
NOBODY = Speaker((), CONTENT)
ROLES = (*USER.roles, *MODEL.roles, "system", "developer", "tool")


def getter(value: object) -> Callable[[str], object]:
    """Reads a mapping's keys, or any other object's attributes."""
    if isinstance(value, (dict, Mapping)):  # the first is far quicker to test
        return value.get
    return lambda key: getattr(value, key, None)


def text_of(value: object, speaker: Speaker = NOBODY, depth: int = 0) -> str | None:
    """Of a conversation, the speaker's last message. None if the value holds no text."""
    if isinstance(value, str):
        return value
    if isinstance(value, int | float):
        return None if value != value else str(value)
    if value is None or depth > MAX_DEPTH:
        return None
    if isinstance(value, list | tuple):
        if any(map(_role, value)):
            value = [message for message in value if _role(message) in speaker.roles][-1:]
        texts = [text for part in value if (text := text_of(part, speaker, depth + 1)) is not None]
        return "\n".join(texts) if texts else None
    get = getter(value)
    if get("thought") is True or get("type") == "reasoning":
        return None
    for key in speaker.keys:
        inner = get(key)
        if key in ALTERNATIVES and isinstance(inner, list):
            inner = inner[:1]
        elif key == "message" and isinstance(inner, str):  # a status, such as "OK"
            continue
        if (text := text_of(inner, speaker, depth + 1)) is not None:
            return text
    return None


def _role(message: object) -> object:
    get = getter(message)
    role = get("role") or get("type") or getter(get("kwargs"))("type")
    return role if isinstance(role, str) and role in ROLES else None
