"""What both dashboards have: their frame, variables and list of alerts."""

from grafana_foundation_sdk.builders import common, dashboard, stat
from grafana_foundation_sdk.cog.builder import Builder
from grafana_foundation_sdk.models import common as style
from grafana_foundation_sdk.models import dashboard as model

from grafana.dashboards.panels import DATASOURCE, figure, steps
from grafana.dashboards.promql import across, select

TITLES = {"ragmeter-quality": "Retrieval quality", "ragmeter-health": "Monitor health"}
GRID_WIDTH = 24

Panel = Builder[model.Panel]


def variable(label: str, series: str) -> dashboard.QueryVariable:
    """A choice of one of the label's values."""
    query = f"label_values({series}, {label})"
    return (
        dashboard.QueryVariable(label)
        .label(label.title())
        .datasource(DATASOURCE)
        .query(query)
        .definition(query)
        .refresh(model.VariableRefresh.ON_TIME_RANGE_CHANGED)
        .sort(model.VariableSort.ALPHABETICAL_ASC)
    )


def any_of(choice: dashboard.QueryVariable) -> dashboard.QueryVariable:
    """Allows several values, and starts with all."""
    everything = model.VariableOption(True, ["All"], ["$__all"])
    return choice.multi(True).include_all(True).all_value(".+").current(everything)


def instance() -> dashboard.QueryVariable:
    return any_of(variable("instance", select("ragmeter_build_info")))


class Board(dashboard.Dashboard):
    def __init__(self, uid: str, about: str) -> None:
        super().__init__(f"ragmeter / {TITLES[uid]}")
        self.uid(uid).description(about).tags(["ragmeter"]).readonly()
        self.time("now-3h", "now").refresh("1m").tooltip(model.DashboardCursorSync.CROSSHAIR)
        source = dashboard.DatasourceVariable("datasource").label("Data source").type("prometheus")
        self.with_variable(source)
        # Without "All", so that a dashboard opens on one install.
        self.with_variable(variable("job", "ragmeter_build_info").multi(True).all_value(".+"))
        # Empty outside Kubernetes, where it then matches series that have no namespace.
        self.with_variable(variable("namespace", 'ragmeter_build_info{job=~"$job"}'))
        (other,) = TITLES.keys() - {uid}
        kept = "&".join(f"${{{name}:queryparam}}" for name in ["datasource", "job", "namespace"])
        link = dashboard.DashboardLink(TITLES[other]).type(model.DashboardLinkType.LINK)
        self.link(link.url(f"/d/{other}?{kept}").icon("dashboard").keep_time(True))

    def line(self, height: int, *panels: Panel, widths: tuple[int, ...] = ()) -> None:
        """Puts panels side by side, by default in equal widths."""
        equal = (GRID_WIDTH // len(panels),) * len(panels)
        for panel, width in zip(panels, widths or equal, strict=True):
            panel.build().grid_pos = model.GridPos(h=height, w=width)
            self.with_panel(panel)

    def build(self) -> model.Dashboard:
        board = super().build()
        for number, panel in enumerate(board.panels or [], 1):
            panel.id_val = number
        return board


def firing_alerts() -> stat.Panel:
    ours = 'alertname=~"Ragmeter.+"'
    firing = select("ALERTS", ours, 'alertstate="firing"')
    since = f"{select('ALERTS_FOR_STATE', ours)} * 1000 and ignoring (alertstate) {firing}"
    named = ["alertname", "pipeline", "metric", "measure", "label", "value"]
    return (
        figure(
            "Firing alerts",
            "This install's alerts in Prometheus, and when their condition began. Alerts that "
            "Grafana evaluates itself are under Alerting instead.",
            {
                " ".join(f"{{{{{label}}}}}" for label in named): across(
                    "min", since, ", ".join(named)
                )
            },
            unit="dateTimeFromNow",
            empty="No alert is firing in Prometheus",
        )
        .text_mode(style.BigValueTextMode.VALUE_AND_NAME)
        .orientation(style.VizOrientation.HORIZONTAL)
        .text(common.VizTextDisplayOptions().title_size(14).value_size(16))
        # Any time is above 1, and no value is not.
        .thresholds(steps("text", {1: "red"}))
    )
