"""YAML without its surprises."""

import re
from typing import Any

import yaml

PLAIN_INTEGER = re.compile(r"0|-?[1-9]\d{0,99}")


class Loader(yaml.SafeLoader):
    """Leaves `2026-03-01`, `007` and `no` as they were typed. The setting's type then decides."""

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        kind, text = node.tag.rpartition(":")[2], node.value
        if isinstance(node, yaml.ScalarNode) and (
            kind == "timestamp"
            or (kind == "bool" and text.lower() not in ("true", "false"))
            or (kind == "int" and not PLAIN_INTEGER.fullmatch(text))
        ):
            return text
        return super().construct_object(node, deep)

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:  # PyYAML would drop the first in silence
                    raise yaml.MarkedYAMLError(
                        problem=f"the key {key.value} is repeated", problem_mark=key.start_mark
                    )
                seen.add(key.value)
        return node
