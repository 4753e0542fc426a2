"""The tables and charts of shifts among bins, of rates by grade, and of their trends."""

from collections.abc import Sequence

from markupsafe import Markup

from logitreport.data.cells.levels import MISSING_LEVEL
from logitreport.document.charts import Chart, Figure
from logitreport.document.language import sentences
from logitreport.document.numbers import (
    fixed,
    interval,
    is_known,
    out_of,
    p_value,
    percent,
)
from logitreport.document.tables import Table
from logitreport.document.words import Words
from logitreport.sections.exhibits import calibration_chart
from logitreport.sections.monitoring.alarms import span_of
from logitreport.sections.monitoring.grades import GradeRate
from logitreport.sections.monitoring.result import MonitorResults
from logitreport.sections.monitoring.shifts import BinShift
from logitreport.sections.scorecard.labels import bin_label, score_band

MOST_DETAILED, MOST_BINS, LONGEST_LABEL, MOST_EARLIER_ALARMS = 12, 15, 36, 2


def period_names(r: MonitorResults, say: Words) -> list[str]:
    return list(r.periods) if r.data.period else [say("All rows")]


def _latest(names: Sequence[str]) -> str | None:
    """Rows without a date come last, but are not the latest."""
    dated = [name for name in names if name != MISSING_LEVEL] or names
    return dated[-1] if dated else None


def _in_period(caption: Markup, name: str, r: MonitorResults, say: Words) -> Markup:
    return (
        say("%(caption)s: %(period)s", caption=caption, period=name) if r.data.period else caption
    )


def _listed_bins(bins: list[BinShift]) -> list[BinShift]:
    most = sorted(bins, key=lambda own: -abs(own.share - own.share_in_training))[:MOST_BINS]
    return [own for own in bins if own in most]


def _effects_note(card: bool, say: Words) -> Markup:
    if card:
        return say(
            "A bin’s effect is the change in its share, times its points above the "
            "characteristic’s training mean. The effects add up to the change in the mean score."
        )
    return say(
        "A bin’s log-odds are above the predictor’s training mean, and its effect is those times "
        "the change in its share. A predictor’s effect also counts moves within its bins."
    )


def bin_shifts(r: MonitorResults, say: Words) -> Table | None:
    if (name := _latest([name for name, own in r.periods.items() if own.shifts])) is None:
        return None
    period, card = r.periods[name], r.reference.grade_floors is not None
    shifts, drifts = period.shifts, period.predictors
    valued = all(is_known(own.effect) for own in shifts.values())
    order = sorted(shifts, key=lambda n: -(abs(shifts[n].effect) if valued else drifts[n].psi))
    detailed = sorted(order, key=lambda n: not drifts[n].alarm)[:MOST_DETAILED]
    cut = len(order) > MOST_DETAILED or any(len(own.bins) > MOST_BINS for own in shifts.values())
    note = sentences(
        say("Shares are of the scored rows, and their change is in percentage points."),
        valued and _effects_note(card, say),
        cut and say("Only the largest shifts are listed by bin; results.json has them all."),
    )
    table = Table("bin_shifts", _in_period(say("The shift in each bin"), name, r, say), note, False)
    table.over(("", 1), (say("Share"), 3), *[("", 2)] * valued)
    table.head(say("Bin"), say("In training"), say("Now"), say("Change"))
    if valued:
        table.head(say("Points") if card else say("Log-odds"), say("Effect on the mean"))
    places = 2 if card else 3
    for term in order if valued else detailed:
        total = [fixed(shifts[term].effect, places, sign=True)] * valued
        table.row(say.with_unit(term), *[""] * 4 * valued, *total, style="group strong")
        for own in _listed_bins(shifts[term].bins) if term in detailed else ():
            before, now = own.share_in_training, own.share
            table.row(
                bin_label(own.members, say, LONGEST_LABEL),
                percent(before),
                percent(now),
                style="indent",
            )
            table.add(fixed(100 * (now - before), 1, sign=True))
            if valued:
                table.add(fixed(own.value, 0 if card else 2), fixed(own.effect, places, sign=True))
    if valued:
        every = sum(own.effect for own in shifts.values())
        table.row(say("All together"), *[""] * 4, fixed(every, places, sign=True), style="strong")
    return table


def _graded(r: MonitorResults) -> dict[str, list[GradeRate]]:
    return {name: own.grades for name, own in r.periods.items() if own.grades and own.all_grades}


def _rate_name(r: MonitorResults, say: Words) -> Markup:
    return say("Event rate") if r.reference.grade_floors is None else say("Bad rate")


def grade_rates(r: MonitorResults, say: Words) -> Table | None:
    """Of the latest complete period, the last few before it that raised an alarm, and all."""
    graded, floors = _graded(r), r.reference.grade_floors
    if (latest := _latest(list(graded))) is None:
        return None
    alarmed = [n for n, own in graded.items() if n != latest and any(g.alarm for g in own)]
    caption = (
        say("Observed against expected, by risk group")
        if floors is None
        else say("Observed against expected, by grade")
    )
    note = sentences(
        floors is None and say("The groups are cut at the training rows’ deciles of risk."),
        say(
            "p is from a two-sided binomial test of that row alone, which takes the expected rate "
            "to be exact, so an alarm needs more: a rate outside the limits."
        ),
    )
    shown = {
        name: [*graded[name], r.periods[name].all_grades]
        for name in [latest, *reversed(alarmed[-MOST_EARLIER_ALARMS:])]
    }
    shown |= {span_of(r.periods): [*r.together]} if r.together else {}
    several = len(shown) > 1
    caption = caption if several else _in_period(caption, latest, r, say)
    table = Table("grade_rates", caption, note, folded=False, whole=15)
    table.over(("", 1 + bool(floors)), (say("Share"), 2), ("", 1), (_rate_name(r, say), 3), ("", 1))
    table.head(say("Risk group") if floors is None else say("Grade"))
    table.head(*[say("Scores")] * bool(floors), say("In training"), say("Now"))
    table.head(say("Events / n") if floors is None else say("Bad / n"))
    table.head(say("Expected"), say("Observed"), say("Alarm limits"), "p")
    for name, rates in shown.items():
        if several:
            table.row(name, style="group strong")
        for own in filter(None, rates):
            if not own.n and not own.share_in_training:
                continue
            style = "indent " * several + ("fail" if own.alarm else "strong" * (not own.grade))
            table.row(str(own.grade) if own.grade else say("All rows"), style=style)
            table.add(*[score_band(own.grade, floors)] if floors else ())
            table.add(percent(own.share_in_training), percent(own.share), out_of(own.events, own.n))
            table.add(percent(own.expected), percent(own.observed))
            table.add(interval(own.lower_limit, own.upper_limit, "percent"), p_value(own.p))
    return table


def calibration(r: MonitorResults, say: Words) -> Figure | None:
    graded = _graded(r)
    if (latest := _latest(list(graded))) is None:
        return None
    grades = [own for own in graded[latest] if own.n]
    note = say("Each point is a grade or risk group, with its confidence interval.")
    figure = Figure(_in_period(say("Calibration"), latest, r, say), note, columns=2)
    top = min(1.0, 1.08 * max(max(own.expected, own.high) for own in grades))
    chart, expected = calibration_chart(figure, say, top, top), [own.expected for own in grades]
    chart.diagonal(top)
    chart.ranges(expected, [own.low for own in grades], [own.high for own in grades])
    chart.points(expected, [own.observed for own in grades])
    return figure


def draw_limits(chart: Chart, limits: Sequence[tuple[float, float] | None], label: str) -> None:
    """A dash above and below each period, since each has limits of its own."""
    across = [x for place in range(len(limits)) for x in (place - 0.4, place + 0.4, None)]
    for side in (0, 1):
        ends = [y for own in limits for y in (*[own[side] if own else None] * 2, None)]
        if any(map(is_known, ends)):
            chart.line(across, ends, 1, label, dash=0)
            label = ""


def score_over_time(r: MonitorResults, say: Words) -> Figure | None:
    means = [own.mean_score for own in r.periods.values()]
    if len(means) < 2 or not any(means):
        return None
    card = r.reference.grade_floors is not None
    note = say(
        "The dashed line is the training mean. Chance seldom takes a mean outside its limits, but "
        "that alone raises no alarm."
    )
    figure = Figure(
        say("The mean score over time") if card else say("The mean risk over time"), note
    )
    chart = figure.chart(
        x_names=period_names(r, say),
        x_style="periods",
        y_style="number" if card else "percent",
        height=120,
    )
    chart.rule(y=next(own.in_training for own in means if own))
    limits = [(own.lower_limit, own.upper_limit) if own else None for own in means]
    draw_limits(chart, limits, say("Chance limit"))
    values = [own.value if own else None for own in means]
    chart.line(range(len(means)), values)
    chart.points(range(len(means)), values)
    return figure


def rate_over_time(r: MonitorResults, say: Words) -> Figure | None:
    rates = [own.all_grades for own in r.periods.values()]
    if len(rates) < 2 or not any(rates):
        return None
    figure, places = Figure(say("Observed against expected over time")), range(len(rates))
    chart = figure.chart(
        y=_rate_name(r, say),
        x_names=period_names(r, say),
        x_style="periods",
        y_style="percent",
        y_limits=(0, None),
        height=130,
    )
    limits = [(own.lower_limit, own.upper_limit) if own else None for own in rates]
    draw_limits(chart, limits, say("Alarm limits"))
    expected = [own.expected if own else None for own in rates]
    chart.points(places, expected, "muted", say("Expected"), hollow=True, size=3.2)
    chart.points(places, [own.observed if own else None for own in rates], 0, say("Observed"))
    return figure
