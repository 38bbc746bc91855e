"""What the settings' JSON Schema says about the key of a flag or a variable."""

from functools import cache
from typing import Any

from pydantic import BaseModel


def takes_only_text(model: type[BaseModel], path: list[str]) -> bool:
    """A password or a prompt may begin with a bracket."""
    return not any(node.get("type") in ("array", "object") for node in _nodes(model, path))


def is_secret(model: type[BaseModel], path: list[str]) -> bool:
    return any(node.get("format") == "password" for node in _nodes(model, path))


def normalize_case(model: type[BaseModel], path: list[str]) -> list[str]:
    """Our own names in lower case. The user's, such as a pipeline's, stay as they were typed."""
    parts = [part.lower() for part in path[:2]]  # a section and its key
    for part in path[2:]:
        nodes = _nodes(model, parts)
        own = any(n.get("additionalProperties") and "propertyNames" not in n for n in nodes)
        parts.append(part if own else part.lower())
    return parts


@cache
def _schema(model: type[BaseModel]) -> dict[str, Any]:
    return model.model_json_schema()


def _nodes(model: type[BaseModel], path: list[str]) -> list[Any]:
    """The schemas of which the value at the path must fit one."""
    schema = _schema(model)

    def options(node: Any) -> list[Any]:
        if not isinstance(node, dict):
            return []
        if "$ref" in node:
            return options(schema["$defs"][node["$ref"].rpartition("/")[2]])
        return [each for option in node.get("anyOf", ()) for each in options(option)] or [node]

    nodes = [schema]
    for part in path:
        below = (n.get("properties", {}).get(part, n.get("additionalProperties")) for n in nodes)
        nodes = [each for node in below for each in options(node)]
    return nodes
