"""The settings: defaults, then a YAML file, then the environment, then flags."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import yaml
from pydantic import ValidationError

from ragmeter.model.metric import Metric
from ragmeter.settings import schema
from ragmeter.settings.base import Section, SettingsError, nearest
from ragmeter.settings.events import EventSettings
from ragmeter.settings.judge import JudgeSettings
from ragmeter.settings.kafka import KafkaSettings
from ragmeter.settings.loader import Loader
from ragmeter.settings.outputs import HttpSettings, PrometheusSettings, SpanSettings
from ragmeter.settings.reranker import RerankerSettings
from ragmeter.settings.scoring import ScoringSettings

PREFIX = "RAGMETER_"


class Settings(Section):
    kafka: KafkaSettings = KafkaSettings()
    events: EventSettings = EventSettings()
    scoring: ScoringSettings = ScoringSettings()
    reranker: RerankerSettings = RerankerSettings()
    judge: JudgeSettings = JudgeSettings()
    http: HttpSettings = HttpSettings()
    prometheus: PrometheusSettings = PrometheusSettings()
    spans: SpanSettings = SpanSettings()

    @classmethod
    def of(cls, *layers: Mapping[str, Any], metrics: Collection[Metric] = ()) -> Self:
        """Later layers win. The names of metrics are checked against `metrics`, if given."""
        merged: dict[str, Any] = {}
        for layer in layers:
            merged = _merge(merged, layer)
        try:
            return cls.model_validate(merged, context=metrics)
        except ValidationError as error:
            raise SettingsError.of(error) from None


def read_layers(file: Path | None, assignments: Iterable[str] = ()) -> list[Mapping[str, Any]]:
    """The file, the environment, and flags such as "kafka.topic=events", in that order."""
    from_file = _from_file(file) if file else {}
    return [from_file, *_from_environment(), *map(_from_flag, assignments)]


def _from_flag(assignment: str) -> Any:
    key, equals, text = assignment.partition("=")
    if not equals:
        raise SettingsError("--set: expected KEY=VALUE")
    return _layer(key.strip().split("."), text)


def _layer(path: list[str], text: str) -> Any:
    value: Any = text
    if text == "null" and not schema.is_secret(Settings, path):
        value = None
    elif text.startswith(("[", "{")) and not schema.takes_only_text(Settings, path):
        with suppress(yaml.YAMLError, ValueError, RecursionError):
            value = yaml.load(text, Loader)
    for part in reversed(path):
        value = {part: value}
    return value


def _merge(below: Any, above: Any) -> Any:
    if not (isinstance(below, Mapping) and isinstance(above, Mapping)):
        return above
    return {**below, **{key: _merge(below.get(key), value) for key, value in above.items()}}


def _from_file(file: Path) -> Mapping[str, Any]:
    try:
        with file.open("rb") as stream:  # from a stream, errors do not quote the file's text
            document = yaml.load(stream, Loader) or {}
    except (OSError, yaml.YAMLError) as error:
        raise SettingsError(f"{file}: {error}") from None
    if not isinstance(document, dict):
        raise SettingsError(f"{file}: expected sections such as 'kafka:'")
    return document


def _from_environment() -> Iterator[Any]:
    valid = [PREFIX + key.replace(".", "__").upper() for key in Settings._keys() if "." in key]
    sections = [PREFIX + section.upper() for section in Settings.model_fields]
    # Sorted, so that a key wins over its whole section.
    for name, typed, text in sorted((n.upper(), n, text) for n, text in os.environ.items()):
        if name.partition("__")[0] in sections:
            if text:
                path = typed[len(PREFIX) :].split("__")
                yield _layer(schema.normalize_case(Settings, path), text)
        elif name.startswith(PREFIX):
            # Other names share the prefix: Kubernetes sets RAGMETER_PORT for a Service.
            meant = nearest(name, valid)
            if "__" in name or name == meant.replace("__", "_"):
                raise SettingsError(f"{name}: unknown setting; did you mean {meant}?")
