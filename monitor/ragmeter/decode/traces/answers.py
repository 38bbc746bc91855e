"""The answer that a model's or a chain's span holds."""

from ragmeter.decode.traces.values import (
    CUT,
    OUTPUTS,
    Attributes,
    first,
    flattened,
    hidden,
    structured,
    text_under,
)

ANSWER_KEYS = ("answer", "response", "result", "generation", "output_text", "output", "outputs")
REPRS = ("content=", "page_content=", "messages=[")  # of LangChain's objects


def of_model(attributes: Attributes) -> object:
    for prefix in ("llm.output_messages", "gen_ai.completion", "llm.choices"):
        for message in flattened(attributes, prefix).values():
            parts = flattened(message, "message.contents").values()
            text = first(message, "message.content", "content", "completion.text")
            if text := text or _joined(list(parts), "message_content.type", "message_content.text"):
                return text
    if messages := _messages(attributes):
        return messages
    output = structured(attributes.get("output.value"))
    return output if isinstance(output, str) else None


def of_chain(attributes: Attributes) -> object:
    value = structured(first(attributes, *OUTPUTS))
    output = text_under(value, ANSWER_KEYS) or _last_reply(value)
    if isinstance(output, str) and output.startswith(REPRS):
        return None
    return output or _messages(attributes)


def _last_reply(output: object) -> object:
    """The last AI message in a graph's state, in any of the ways that LangChain writes one."""
    match output:
        case {"messages": list(messages)} | {"outputs": {"messages": list(messages)}}:
            for message in reversed(messages):
                match message:
                    case {"data": dict(fields)} | {"kwargs": dict(fields)} | dict(fields):
                        if {"ai", "assistant"} & {str(fields.get(k)) for k in ("type", "role")}:
                            text = fields.get("content")
                            return _joined(text, "type", "text") if isinstance(text, list) else text
    return None


def _messages(attributes: Attributes) -> object:
    messages = structured(attributes.get("gen_ai.output.messages"))
    if not isinstance(messages, list):
        return messages if messages is CUT or hidden(messages) else None
    for message in reversed(messages):
        match message:
            case {"parts": list(parts)} if message.get("role", "assistant") == "assistant":
                if text := _joined(parts, "type", "content"):
                    return text
    return None


def _joined(parts: list[object], kind: str, content: str) -> str:
    """Leaves out reasoning and tool calls."""
    texts = (p.get(content) for p in parts if isinstance(p, dict) and p.get(kind, "text") == "text")
    return "".join(text for text in texts if isinstance(text, str))
