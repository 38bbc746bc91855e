"""The kinds of panel, in one style."""

from collections.abc import Mapping
from typing import TypeVar

from grafana_foundation_sdk.builders import (
    bargauge,
    common,
    dashboard,
    heatmap,
    prometheus,
    stat,
    statetimeline,
    table,
    timeseries,
)
from grafana_foundation_sdk.models import common as style
from grafana_foundation_sdk.models import dashboard as model
from grafana_foundation_sdk.models.heatmap import HeatmapColorMode
from grafana_foundation_sdk.models.prometheus import PromQueryFormat

DATASOURCE = style.DataSourceRef("prometheus", "${datasource}")
# The slowest scrape that the rules allow. Without it Grafana takes the data source's, 15 s unless
# set, and `$__rate_interval` is then too short to hold two samples.
MIN_STEP = "1m"

P = TypeVar(
    "P",
    timeseries.Panel,
    stat.Panel,
    table.Panel,
    heatmap.Panel,
    statetimeline.Panel,
    bargauge.Panel,
)
# Queries by their legend.
Queries = Mapping[str, str]
# The words and the colour for each value.
States = Mapping[int, tuple[str, str]]
Override = tuple[model.MatcherConfig, list[model.DynamicConfigValue]]


def fixed(color: str) -> dashboard.FieldColor:
    return dashboard.FieldColor().mode(model.FieldColorModeId.FIXED).fixed_color(color)


def by_thresholds() -> dashboard.FieldColor:
    return dashboard.FieldColor().mode(model.FieldColorModeId.THRESHOLDS)


def colored(names: list[str], color: str, **custom: Mapping[str, object]) -> Override:
    """Grafana's published schema allows only objects in an override, so no other is offered."""
    values = {"color": fixed(color).build()} | {f"custom.{k}": v for k, v in custom.items()}
    matcher = model.MatcherConfig("byNames", {"mode": "include", "names": names})
    return matcher, [model.DynamicConfigValue(*setting) for setting in values.items()]


def dashed(name: str, color: str) -> Override:
    """For a line to compare with, such as a baseline or a limit."""
    return colored([name], color, lineStyle={"fill": "dash", "dash": [10, 10]})


def steps(base: str, above: Mapping[float, str] | None = None) -> dashboard.ThresholdsConfig:
    levels = [
        model.Threshold(None, base),
        *map(model.Threshold, above or {}, (above or {}).values()),
    ]
    return dashboard.ThresholdsConfig().mode(model.ThresholdsMode.ABSOLUTE).steps(levels)


def in_words(states: States) -> list[model.ValueMapping]:
    words = {str(value): model.ValueMappingResult(*state) for value, state in states.items()}
    return [model.ValueMap(words)]


def _targets(queries: Queries) -> list[prometheus.Dataquery]:
    return [
        prometheus.Dataquery()
        .datasource(DATASOURCE)
        .ref_id(chr(ord("A") + number))
        .expr(expr)
        .legend_format(legend)
        .interval(MIN_STEP)
        .range()
        for number, (legend, expr) in enumerate(queries.items())
    ]


def _panel(
    kind: P, title: str, about: str, targets: list[prometheus.Dataquery], unit: str, empty: str
) -> P:
    """`about` is Markdown, so it must hold no variable. `empty` says why there is no data."""
    described = kind.title(title).description(about).datasource(DATASOURCE)
    return described.targets([*targets]).unit(unit).no_value(empty)


def _last() -> common.ReduceDataOptions:
    return common.ReduceDataOptions().calcs(["lastNotNull"])


def graph(
    title: str, about: str, queries: Queries, *, unit: str, empty: str, from_zero: bool = True
) -> timeseries.Panel:
    legend = common.VizLegendOptions().show_legend(True).display_mode(style.LegendDisplayMode.LIST)
    tooltip = common.VizTooltipOptions().mode(style.TooltipDisplayMode.MULTI)
    panel = (
        _panel(timeseries.Panel(), title, about, _targets(queries), unit, empty)
        .legend(legend.placement(style.LegendPlacement.BOTTOM))
        .tooltip(tooltip.sort(style.SortOrder.DESCENDING))
        .show_points(style.VisibilityMode.AUTO)
        .line_width(2)
    )
    return panel.min(0) if from_zero else panel


def figure(title: str, about: str, queries: Queries, *, unit: str, empty: str) -> stat.Panel:
    # Instant, so that a series that has ended does not pass for the present.
    now = [target.instant() for target in _targets(queries)]
    return (
        _panel(stat.Panel(), title, about, now, unit, empty)
        .reduce_options(_last())
        .graph_mode(style.BigValueGraphMode.NONE)
        .color_mode(style.BigValueColorMode.VALUE)
        .thresholds(steps("text"))
    )


def light(title: str, about: str, expr: str, states: States, *, empty: str) -> stat.Panel:
    return (
        figure(title, about, {"{{job}}": expr}, unit="none", empty=empty)
        .mappings(in_words(states))
        .color_mode(style.BigValueColorMode.BACKGROUND_SOLID)
        .thresholds(steps("gray"))
    )


def bars(title: str, about: str, queries: Queries, *, unit: str, empty: str) -> bargauge.Panel:
    now = [target.instant() for target in _targets(queries)]
    return (
        _panel(bargauge.Panel(), title, about, now, unit, empty)
        .reduce_options(_last())
        .orientation(style.VizOrientation.HORIZONTAL)
        .display_mode(style.BarGaugeDisplayMode.BASIC)
        .text(common.VizTextDisplayOptions().title_size(12).value_size(16))
        .color_scheme(fixed("blue"))
        .min(0)
    )


def sheet(title: str, about: str, labels: list[str], columns: Queries) -> table.Panel:
    """One row for each combination of `labels`, with a column for each query."""
    now = [target.instant().format(PromQueryFormat.TABLE) for target in _targets(columns)]
    values = [f"Value #{target.build().ref_id}" for target in now]
    arrangement = {
        "excludeByName": {"Time": True},
        "indexByName": {name: place for place, name in enumerate([*labels, *values, "job"])},
        "renameByName": dict(zip(values, columns, strict=True)),
    }
    # A table puts its text for no data into every empty cell.
    return (
        _panel(table.Panel(), title, about, now, "none", "–")
        .with_transformation(model.DataTransformerConfig("merge", options={}))
        .with_transformation(model.DataTransformerConfig("organize", options=arrangement))
        .cell_height(style.TableCellHeight.SM)
        .min_width(80)
    )


def timeline(
    title: str, about: str, queries: Queries, states: States, *, empty: str
) -> statetimeline.Panel:
    return (
        _panel(statetimeline.Panel(), title, about, _targets(queries), "none", empty)
        .mappings(in_words(states))
        # Coloured by thresholds, a timeline would show their ranges instead of the words.
        .color_scheme(fixed("transparent"))
        .legend(common.VizLegendOptions().show_legend(False))
        .merge_values(True)
        .show_value(style.VisibilityMode.AUTO)
        .fill_opacity(80)
        .per_page(4)
    )


def histogram_over_time(title: str, about: str, buckets: str, *, empty: str) -> heatmap.Panel:
    (target,) = _targets({"{{le}}": buckets})
    target.format(PromQueryFormat.HEATMAP).exemplar(True)
    colors = heatmap.HeatmapColorOptions().mode(HeatmapColorMode.SCHEME).scheme("Blues")
    return (
        _panel(heatmap.Panel(), title, about, [target], "none", empty)
        .max_data_points(60)
        .color(colors.steps(64).exponent(0.5).fill("blue"))
        .filter_values(heatmap.FilterValueRange().le(1e-9))
        .y_axis(heatmap.YAxisConfig().axis_placement(style.AxisPlacement.LEFT).decimals(1))
        .tooltip(heatmap.HeatmapTooltip().mode(style.TooltipDisplayMode.SINGLE))
        .exemplars_color("orange")
    )
