"""The index's tables and figure."""

from dataclasses import dataclass, replace
from urllib.parse import quote

from markupsafe import Markup, escape

from logitreport.document.charts import Figure
from logitreport.document.language import joined, listed
from logitreport.document.numbers import (
    fixed,
    interval,
    is_known,
    percent,
    ratio,
    ratio_interval,
    ratio_with_bounds,
    whole,
    with_bounds,
)
from logitreport.document.tables import Table
from logitreport.document.words import Words
from logitreport.sections.exposure.cells import comparison, ratio_mark, ratio_values
from logitreport.sections.exposure.risk_table import in_points, risk_ratio_cell
from logitreport.sections.section import Section
from logitreport.sections.segments.result import Index, Segment
from logitreport.text import to_translate

STATUSES = {
    "ok": to_translate("Done"),
    "check_failed": to_translate("Check failed"),
    "failed": to_translate("Not analysed"),
}


def _segments(r: Index, say: Words) -> Table:
    scored = any(s.auc for s in r.segments.values())
    caption = say("Each segment’s own model, on held-out rows") if scored else say("The segments")
    given = any(s.observed_expected for s in r.segments.values())
    table = Table("segments", say("The given model in each segment") if given else caption)
    rated = any(is_known(s.event_rate) for s in r.segments.values())  # as classes aren't
    table.head(say.label(r.by), say("Status"), say("Rows"), *[say("Event rate")] * rated)
    table.head(*[say("AUC"), say.ci()] * scored, *[say("Calibration slope")] * (scored and rated))
    table.head(*[say.metrics["observed_expected"]] * given, say("Warnings"))
    for value, s in r.segments.items():
        name = (
            Markup('<a class="link" href="./%s">%s</a>') % (quote(s.link), value)
            if s.link
            else escape(value)
        )
        table.row(name, say(STATUSES[s.status]), style="fail" * (s.status != "ok"))
        if s.status != "failed":
            table.add(whole(s.rows_used), *[percent(s.event_rate)] * rated)
            if s.auc:
                table.add(fixed(s.auc.value), interval(s.auc.low, s.auc.high))
            if s.calibration_slope:
                table.add(fixed(s.calibration_slope.value))
            if s.observed_expected:
                table.add(fixed(s.observed_expected.value))
            table.add(listed((say.findings[code] for code in s.warnings or ()), "; "))
    return table


def _exposure(r: Index, say: Words) -> Table | None:
    effects = {value: s.exposure for value, s in r.segments.items() if s.exposure}
    if not effects:
        return None
    note = say("Each segment has its own model, so terms and reference levels may differ.")
    caption = say("The exposure’s adjusted effect in each segment")
    table, values = (Table("exposure", caption, note, folded=False) for _ in range(2))
    risks = any(own.contrasts for own in effects.values())
    table.head(say.label(r.by), say("OR (%(ci)s)", ci=say.ci()))
    table.head(*[say("Risk ratio"), say("Risk difference, points")] * risks)
    values.head(say.label(r.by), say("Exposure"), say("OR"), say.ci(), "p")
    for value, own in effects.items():
        for compared in own.compared:
            odds, text = own.odds_ratios[compared.key], comparison(own.column, compared, say)
            table.row(
                joined(value, ": ", text),
                ratio_with_bounds(odds.odds_ratio, odds.or_low, odds.or_high),
            )
            table.rows[-1].mark = ratio_mark(odds)
            if contrast := own.contrasts.get(compared.key):
                table.add(
                    risk_ratio_cell(contrast.risk_ratio),
                    with_bounds(*in_points(contrast.risk_difference)),
                )
            values.row(value, text, *ratio_values(odds))
    return replace(table, as_values=values)


def _odds_ratios(r: Index, say: Words) -> Table | None:
    ratios = {value: s.odds_ratios or {} for value, s in r.segments.items()}
    names = dict.fromkeys(name for own in ratios.values() for name in own)
    if not names or any(s.exposure for s in r.segments.values()):
        return None
    note = say("Each segment has its own model, so terms and reference levels may differ.")
    table = Table(
        "odds_ratios", say("Each coefficient’s odds ratio in each segment"), note, folded=False
    )
    table.head(say("Coefficient"), say("OR"), say.ci())
    for name in names:
        table.row(say.coefficient(name, r.per.get(name)), style="group strong")
        for value, own in ratios.items():
            if odds := own.get(name):
                table.row(
                    say.settings({r.by: value}),
                    ratio(odds.value, odds.low, odds.high),
                    style="indent",
                )
                table.add(ratio_interval(odds.low, odds.high))
    return table


def _figures(r: Index, say: Words) -> dict[str, Figure | None]:
    if not (aucs := {value: s.auc for value, s in r.segments.items() if s.auc}):
        return {"auc": None}
    given = any(s.observed_expected for s in r.segments.values())
    figure, places = (
        Figure(say("AUC in each segment") if given else say("Held-out AUC in each segment")),
        range(len(aucs)),
    )
    chart = figure.chart(y=say("AUC"), x_names=list(aucs), y_limits=(None, 1), flipped=True)
    chart.rule(y=0.5)
    chart.ranges(places, [auc.low for auc in aucs.values()], [auc.high for auc in aucs.values()])
    chart.points(places, [auc.value for auc in aucs.values()])
    return {"auc": figure}


@dataclass(frozen=True)
class Trouble:
    value: str
    message: str | None
    alarms: list[Markup]
    failed_rules: list[str]


def _trouble(value: str, segment: Segment, say: Words) -> Trouble:
    failed = dict.fromkeys(check.rule for check in segment.checks or () if not check.passed)
    return Trouble(
        value, segment.message, [say.findings[code] for code in segment.alarms], list(failed)
    )


def _troubles(r: Index, say: Words) -> list[Trouble]:
    """Failures first, then segments that only have an alarm."""
    ordered = sorted(r.segments.items(), key=lambda pair: pair[1].status == "ok")
    return [_trouble(value, s, say) for value, s in ordered if s.status != "ok" or s.alarms]


SECTIONS: tuple[Section[Index], ...] = (
    Section(
        "troubles",
        {"segments": _segments, "exposure": _exposure, "odds_ratios": _odds_ratios},
        _figures,
        _troubles,
    ),
)
