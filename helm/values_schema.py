"""Writes the chart's values.schema.json, from the settings model and the shape of values.yaml."""

import json
from pathlib import Path
from typing import Any

import yaml
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from ragmeter.metrics.registry import metrics
from ragmeter.settings import Settings

CHART = Path(__file__).parent / "ragmeter"
# Helm answers any other value with "value must be" and these words.
SECRET = {"const": "kept in a Secret: see `secrets` in values.yaml"}
SECRET_VARIABLE = "(_KEY|PASSWORD|SECRET|_TOKEN|_HEADERS)$"
# `--set` leaves a fraction as text, and makes a number of text that is all digits.
NUMBER = {"type": ["number", "string"], "pattern": r"^\d*\.?\d+$"}
TEXT = {"type": ["string", "integer"]}
SCALARS = {"type": "object", "additionalProperties": {"type": ["string", "number", "boolean"]}}
LABELS = SCALARS | {"propertyNames": {"pattern": "^[A-Za-z_][A-Za-z0-9_]*$"}}
DURATION = {"type": "string", "pattern": r"^(\d+(d|h|m|s))+$"}
NAMES = {"type": "array", "items": {"type": "string"}}


def closed(properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "additionalProperties": False, "properties": properties}


ALERT = closed(
    {"enabled": {"type": "boolean"}, "severity": TEXT, "for": DURATION, "labels": LABELS}
)
# Where the default does not show what is allowed.
SPECIAL = {
    "image.pullPolicy": {"enum": ["Always", "IfNotPresent", "Never"]},
    "image.tag": TEXT,
    "image.pullSecrets": NAMES,
    "secrets.env": NAMES,
    "env": SCALARS | {"patternProperties": {SECRET_VARIABLE: SECRET}},
    "otlp.endpoint": {"type": "string", "pattern": r"^(https?://\S+)?$"},
    "otlp.protocol": {"enum": ["http/protobuf", "grpc"]},
    "prometheus.operator": {"enum": ["auto", True, False]},
    "prometheus.scrapeInterval": {"type": "string", "pattern": "^([1-9]s|[1-5][0-9]s|60s|1m)$"},
    "alerts.via": {"enum": ["prometheus", "grafana"]},
    "alerts.minDrop": NUMBER | {"pattern": r"^0?\.\d+$", "minimum": 0, "maximum": 1},
    "alerts.labels": LABELS,
    "alerts.overrides": {"type": "object", "additionalProperties": ALERT},
    "grafana.dashboards.labels": SCALARS,
    "grafana.alerts.labels": SCALARS,
    **{
        key: {"type": "object"}
        for key in ("affinity", "resources", "podSecurityContext", "securityContext")
    },
}


class ForHelm(GenerateJsonSchema):
    def float_schema(self, schema: Any) -> JsonSchemaValue:
        return super().float_schema(schema) | NUMBER

    def str_schema(self, schema: Any) -> JsonSchemaValue:
        return super().str_schema(schema) | TEXT

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False


def _without_secrets_or_formats(node: Any) -> Any:
    if isinstance(node, list):
        return list(map(_without_secrets_or_formats, node))
    if not isinstance(node, dict):
        return node
    if any(one.get("writeOnly") for one in (node, *node.get("anyOf", ()))):
        return SECRET
    if node.get("format") == "metric":
        names = [*metrics(), *(name for each in metrics().values() for name in each.other_names)]
        return {"enum": names, "type": "string"}
    # Helm would hold Python's regular expressions to Go's syntax.
    kept = {key: value for key, value in node.items() if (key, value) != ("format", "regex")}
    return {key: _without_secrets_or_formats(value) for key, value in kept.items()}


def _like(default: Any, path: str) -> dict[str, Any]:
    if path in SPECIAL:
        return SPECIAL[path]
    if isinstance(default, dict) and default:
        return closed({k: _like(v, f"{path}.{k}".lstrip(".")) for k, v in default.items()})
    kinds: dict[type, Any] = {dict: SCALARS, str: {"type": "string"}, list: {"type": "array"}}
    kinds |= {bool: {"type": "boolean"}, int: {"type": "integer", "minimum": 0}}
    return dict(kinds[type(default)])


def render() -> str:
    settings = Settings.model_json_schema(
        ref_template="#/definitions/{model}", schema_generator=ForHelm
    )
    settings = _without_secrets_or_formats(settings)
    schema = _like(yaml.safe_load((CHART / "values.yaml").read_text()), "")
    schema["definitions"] = settings.pop("$defs")
    # Helm adds `global` when this chart is a dependency, where `enabled` is the usual switch.
    others = {"global": {"type": "object"}, "enabled": {"type": "boolean"}}
    schema["properties"] |= {"config": settings, **others}
    header = {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "$comment": "Written by `python helm/values_schema.py`.",
    }
    return json.dumps(header | schema, indent=2) + "\n"


if __name__ == "__main__":
    (CHART / "values.schema.json").write_text(render())
