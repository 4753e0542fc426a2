"""Parts of tables and charts that several sections have."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from markupsafe import Markup

from logitreport.data.outcome import Outcome
from logitreport.document.charts import Chart, Figure, Numbers, Style
from logitreport.document.numbers import Number, fixed, interval, out_of, whole
from logitreport.document.tables import Table
from logitreport.document.words import Words
from logitreport.model.saved.record import HeldOut
from logitreport.sections.study.performance import Performance
from logitreport.stats.metrics.scored import Metric

DISCRIMINATION = ("auc", "calibration_intercept", "calibration_slope")
CLASSIFICATION = ("sensitivity", "specificity", "precision")
_AMONG_CLASSES = {
    DISCRIMINATION: ("auc", "brier", "log_loss"),
    CLASSIFICATION: ("accuracy", "kappa", "macro_f1"),
}
ThreeMetrics = tuple[str, str, str]


def panels(columns: Collection[str], most: int) -> list[list[str]]:
    """Even runs of the columns of a table that is too wide for the page."""
    size, names = -(-len(columns) // -(-len(columns) // most)), list(columns)
    return [names[start : start + size] for start in range(0, len(names), size)]


def weighted_note(weights: str | None, say: Words) -> Markup | None:
    sampled = weights == "sampling"
    return say("Counts are unweighted; everything else is weighted.") if sampled else None


def metrics_for(outcome: Outcome, names: ThreeMetrics) -> ThreeMetrics:
    return _AMONG_CLASSES[names] if outcome.classes else names


def size_cell(own: Performance) -> Number:
    return whole(own.n) if own.classes else out_of(own.events, own.n)


def head_of_metrics(
    table: Table, first: str, names: Iterable[str], outcome: Outcome, say: Words
) -> None:
    """For a table with a row for each group, and an interval for each metric."""
    table.over(("", 2))
    table.head(first, "n" if outcome.classes else say("Events / n"))
    for name in names:
        table.over((say.metrics[name], 2))
        table.head(say("Value"), say.ci())


def metric_cells(metrics: Mapping[str, Metric | HeldOut], names: Iterable[str]) -> list[Number]:
    chosen = (metrics[name] for name in names)
    return [cell for m in chosen for cell in (fixed(m.value), interval(m.low, m.high))]


def draw_shares(
    figure: Figure,
    title: str,
    levels: list[str] | None,
    edges: Numbers | None,
    shares: tuple[Numbers, Numbers],
    labels: tuple[str, str],
    x_style: Style = "number",
) -> None:
    """Two distributions of one column, at its levels or between edges. The second stands out."""
    chart = figure.chart(
        title=title, x_names=levels, y_limits=(0, None), y_style="percent", x_style=x_style
    )
    if edges is None:
        places = range(len(shares[0]))
        chart.bars(places, shares[0], "muted", labels[0], 0.38, -0.19)
        chart.bars(places, shares[1], 0, labels[1], 0.38, 0.19, hollow=True)
    else:
        chart.histogram(edges, shares[0], "muted", labels[0])
        chart.histogram(edges, shares[1], 0, labels[1], outline=True)


def roc_chart(figure: Figure, say: Words) -> Chart:
    chart = figure.chart(say("1 − specificity"), say("Sensitivity"), "", (0, 1), (0, 1))
    chart.diagonal()
    return chart


def calibration_chart(figure: Figure, say: Words, top: float = 1.0, reach: float = 1.0) -> Chart:
    names = say("Predicted probability"), say("Observed rate")
    return figure.chart(*names, "", (0, top), (0, reach), "percent", "percent")


@dataclass(frozen=True)
class Tile:
    name: str
    value: str
    detail: str


@dataclass(frozen=True)
class Absolute:
    """The leading effect, as so many in `total` at each of two values."""

    name: str
    values: list[str]
    counts: list[Number]
    total: Number
    of_class: str | None = None
