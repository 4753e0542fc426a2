"""The monitoring report's tables, figures and summary."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from logitreport.document.charts import Figure, grid_columns
from logitreport.document.language import joined
from logitreport.document.numbers import exact, fixed, is_known, percent, whole
from logitreport.document.tables import Table
from logitreport.document.words import Words
from logitreport.sections.exhibits import (
    CLASSIFICATION,
    DISCRIMINATION,
    ThreeMetrics,
    Tile,
    head_of_metrics,
    metric_cells,
    metrics_for,
    size_cell,
)
from logitreport.sections.findings.context import Context
from logitreport.sections.findings.page import cautions
from logitreport.sections.monitoring import pack
from logitreport.sections.monitoring.drift import Drift, PeriodResult
from logitreport.sections.monitoring.result import MonitorResults
from logitreport.sections.section import Section
from logitreport.sections.study.performance import Performance
from logitreport.text import to_translate

MOST_CLASSES_LISTED = 6
UNTESTABLE = 1.0  # a chance limit that even a gross shift would stay under
BAND_NAMES = {
    "stable": to_translate("Stable"),
    "moderate": to_translate("Moderate"),
    "large": to_translate("Large"),
}


def _named_periods(r: MonitorResults, say: Words) -> Iterator[tuple[str, PeriodResult]]:
    return zip(pack.period_names(r, say), r.periods.values(), strict=True)


def _judged(r: MonitorResults) -> dict[str, Performance]:
    return {name: own.performance for name, own in r.periods.items() if own.performance}


def _drift_cells(drift: Drift, say: Words) -> tuple[str, ...]:
    verdict: str = say("Within chance")
    if not is_known(drift.psi):
        verdict = "—"
    elif not drift.alarm and drift.chance_limit > UNTESTABLE:
        verdict = say("Too few rows")
    elif drift.alarm or drift.band == "stable":
        verdict = say(BAND_NAMES[drift.band])
    return fixed(drift.psi, 3), fixed(drift.chance_limit, 3), verdict


def _score_drift(r: MonitorResults, say: Words) -> Table:
    classes = r.data.outcome.classes
    caption = (
        say("The predictions in each period")
        if classes
        else say("The predicted risk in each period")
    )
    table = Table(
        "score_drift", caption, say("The PSI is of the likeliest class.") if classes else ""
    )
    named = (
        classes.names[:MOST_CLASSES_LISTED]
        if classes
        else (say("Mean risk"), say("Predicted events"))
    )
    if classes:
        table.over(("", 3), (say("Mean probability"), len(named)), ("", 3))
    table.head(say("Period"), say("Rows"), say("Not scored"), *named)
    table.head("PSI", say("Chance limit"), say("Shift"))
    for name, x in _named_periods(r, say):
        shares = [*(x.mean_probabilities or {}).values()] or [x.mean_risk, x.predicted_events]
        table.row(name, whole(x.rows), percent(x.unscored), style="fail" * x.score.alarm)
        table.add(*map(percent, shares[: len(named)]), *_drift_cells(x.score, say))
    return table


def _predictor_drift(r: MonitorResults, say: Words) -> Table | None:
    if not r.data.variables:
        return None
    table = Table(
        "predictor_drift",
        say("Each predictor against its training distribution"),
        say("New values are levels that training lacked, or cells that are not numbers."),
        folded=len(r.periods) > 1,
    )
    table.head(say("Predictor"), "PSI", say("Chance limit"), say("Shift"), say("Missing"))
    table.head(say("Missing in training"), say("New values"), say("Out of range"))
    grouped = r.data.period is not None
    for name in r.data.variables:
        if grouped:
            table.row(say.label(name), style="group strong")
        for period, result in _named_periods(r, say):
            x = result.predictors[name]
            table.row(
                period if grouped else say.label(name),
                *_drift_cells(x, say),
                style="indent " * grouped + "fail" * x.alarm,
            )
            table.add(
                *map(
                    percent,
                    (x.missing_rate, x.missing_rate_in_training, x.new_rate, x.outside_rate),
                )
            )
    return table


def _by_period(
    key: str, caption: str, metrics: ThreeMetrics, r: MonitorResults, say: Words
) -> Table | None:
    if not _judged(r):
        return None
    if r.reference.threshold is None and metrics == CLASSIFICATION:
        caption = to_translate("Classification by the likeliest class")
    table, metrics = (
        Table(key, say(caption, value=exact(r.reference.threshold, 3))),
        metrics_for(r.data.outcome, metrics),
    )
    head_of_metrics(table, say("Period"), metrics, r.data.outcome, say)
    table.row(
        say("Held-out, when built"),
        "",
        *metric_cells(r.reference.held_out, metrics),
        style="strong",
    )
    for name, period in _named_periods(r, say):
        if x := period.performance:
            table.row(name, size_cell(x), *metric_cells(x.metrics, metrics))
        else:
            table.row(name, say("incomplete"))
    return table


def _class_shares(r: MonitorResults, say: Words) -> Table | None:
    note = say("A class that no row has is left out of the means over classes.")
    table = Table("class_shares", say("Each class, predicted and observed"), note)
    table.head(say("Class"), say("Mean probability"), say("Observed rate"))
    table.head(say.metrics["calibration_intercept"], say.ci())
    for period, own in _named_periods(r, say):
        if own.performance and own.performance.classes and own.mean_probabilities:
            table.row(period, style="group strong")
            for name, metrics in own.performance.classes.items():
                table.row(name, percent(own.mean_probabilities[name]), style="indent")
                table.add(percent(metrics["prevalence"].value))
                table.add(*metric_cells(metrics, ["calibration_intercept"]))
    return table if table.rows else None


def _psi_over_time(r: MonitorResults, say: Words) -> Figure:
    columns, periods = grid_columns(len(r.data.variables) + 1), list(r.periods.values())
    figure = Figure(say("PSI over time"), say("Dashed lines mark 0.10 and 0.25."), columns)
    series = [
        (
            say("Predicted class") if r.data.outcome.classes else say("Predicted risk"),
            [own.score for own in periods],
        )
    ]
    series += [(say.label(n), [own.predictors[n] for own in periods]) for n in r.data.variables]
    for title, drifts in series:
        places, psi = range(len(drifts)), [drift.psi for drift in drifts]
        top = max([0.28, *filter(is_known, psi)]) * 1.08
        chart = figure.chart(
            title=title, x_names=pack.period_names(r, say), x_style="periods", y_limits=(0, top)
        )
        for band in r.reference.bands:
            chart.rule(y=band)
        chart.line(places, [drift.chance_limit for drift in drifts], 1, say("Chance limit"))
        chart.line(places, psi, 0, "PSI")
        chart.points(places, psi)
    return figure


def _performance_over_time(r: MonitorResults, say: Words) -> Figure:
    note = say("The dashed line and grey band are the held-out figure and its interval.")
    figure = Figure(say("Performance over time"), note, columns=3)
    for name in metrics_for(r.data.outcome, DISCRIMINATION):
        before = r.reference.held_out[name]
        chart = figure.chart(
            title=say.metrics[name], x_names=pack.period_names(r, say), x_style="periods"
        )
        chart.band([-0.5, len(r.periods) - 0.5], [before.low] * 2, [before.high] * 2, "muted")
        if is_known(before.value):
            chart.rule(y=before.value)
        limits = [own.get(name) for own in r.limits.values()]
        pack.draw_limits(chart, limits, say("Alarm limits"))
        for place, period in enumerate(r.periods.values()):
            if period.performance:
                now = period.performance.metrics[name]
                chart.ranges([place], [now.low], [now.high])
                chart.points([place], [now.value])
    return figure


def _figures(r: MonitorResults, say: Words) -> dict[str, Figure | None]:
    several = len(r.periods) > 1
    return {
        "psi": _psi_over_time(r, say) if several else None,
        "performance": _performance_over_time(r, say) if several and _judged(r) else None,
        "mean_score": pack.score_over_time(r, say),
        "rates": pack.rate_over_time(r, say),
        "calibration": pack.calibration(r, say),
    }


@dataclass(frozen=True)
class Facts:
    judged: int  # periods
    periods: int
    all_passed: bool  # and there is some check
    tiles: list[Tile]
    outcomes_left_out: int


def _facts(r: MonitorResults, say: Words) -> Facts:
    judged, (latest, newest) = _judged(r), list(r.periods.items())[-1]
    last = next(reversed(judged), None)
    tiles = [
        Tile(say("Rows not scored"), percent(r.data.unscored), say("of all rows")),
        Tile(
            say("PSI of the predicted class") if r.data.outcome.classes else say("PSI of the risk"),
            fixed(newest.score.psi, 3),
            latest if r.data.period else say("stable below 0.10"),
        ),
    ]
    for name in metrics_for(r.data.outcome, DISCRIMINATION)[:2]:
        was = say("was %(value)s", value=fixed(r.reference.held_out[name].value))
        value = None if last is None else judged[last].metrics[name].value
        tiles.append(
            Tile(
                say.metrics[name], fixed(value), joined(r.data.period and last, was, between=" · ")
            )
        )
    return Facts(
        len(judged),
        len(r.periods),
        bool(r.checks) and all(c.passed for c in r.checks),
        tiles,
        r.outcomes_left_out,
    )


SECTIONS: tuple[Section[MonitorResults], ...] = (
    Section(
        "monitor",
        {
            "score_drift": _score_drift,
            "predictor_drift": _predictor_drift,
            "bin_shifts": pack.bin_shifts,
            "grade_rates": pack.grade_rates,
            "class_shares": _class_shares,
            "performance": partial(
                _by_period,
                "performance",
                to_translate("Discrimination and calibration against the model’s held-out figures"),
                DISCRIMINATION,
            ),
            "classification": partial(
                _by_period,
                "classification",
                to_translate("Classification at the threshold %(value)s"),
                CLASSIFICATION,
            ),
        },
        _figures,
        _facts,
    ),
    Section(
        "cautions",
        facts=lambda r, say: cautions(
            r.findings, r.checks, say, Context(r.data.period is not None)
        ),
    ),
)
