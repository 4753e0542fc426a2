"""Standardised risks, and their ratios and differences."""

import math

from markupsafe import Markup

from logitreport.document.language import sentences
from logitreport.document.numbers import (
    NOTHING,
    Number,
    decimals,
    fixed,
    interval,
    is_known,
    ratio_with_bounds,
    whole,
    with_bounds,
)
from logitreport.document.tables import Table
from logitreport.document.words import Words
from logitreport.sections.exposure.cells import exposure_of, reference_cell
from logitreport.sections.exposure.result import Exposure
from logitreport.sections.exposure.risks import Contrast, Measure, NumberNeeded, Standardised
from logitreport.sections.results import Results
from logitreport.text import to_translate

SOURCES = {
    None: to_translate("They come from the final model."),
    "spline": to_translate("They come from the spline."),
    "groups": to_translate("They come from the model with the exposure in groups."),
}


def quoted_risks(exposure: Exposure) -> Standardised:
    """The freer model's, where the final one's form would misdescribe them."""
    source = exposure.bent or exposure
    per_step = [c.key for c in exposure.compared if c.kind in ("step", "doubling")]
    contrasts = {key: own for key, own in source.contrasts.items() if key not in per_step}
    values = {value for own in contrasts.values() for value in (own.value, own.against)}
    order = exposure.counts if exposure.kind == "levels" and exposure.groups else source.risks
    return Standardised(
        {value: source.risks[value] for value in order if value in values}, contrasts
    )


def point_places(difference: Measure) -> int:
    """Of a difference in percentage points."""
    return max(decimals([100 * (difference.high - difference.low)]) - 1, 1)


def in_points(difference: Measure) -> list[Number]:
    ends = difference.value, difference.low, difference.high
    return [fixed(100 * end, point_places(difference)) for end in ends]


def risk_ratio_cell(own: Measure) -> Number:
    return ratio_with_bounds(own.value, own.low, own.high)


def rounded_up(number: float) -> Number:
    return whole(math.ceil(number - 1e-9) if is_known(number) else None)


def _change(own: NumberNeeded, say: Words) -> str:
    return {"fewer": say("one fewer"), "more": say("one more")}.get(own.events or "", "")


def _needed_cell(own: NumberNeeded, say: Words) -> str:
    if not is_known(own.low):
        return Number(NOTHING, None, follows=True)
    high = rounded_up(own.high) if is_known(own.high) else Number("∞", None)
    cell = with_bounds(rounded_up(own.value), rounded_up(own.low), high)
    return Number(f"{cell}, {_change(own, say)}", *cell.values, anchor=cell.anchor, follows=True)


def _note(r: Results, contrasts: list[Contrast], say: Words) -> Markup:
    exposure = exposure_of(r)
    return sentences(
        say(
            "A standardised risk is the mean prediction with every row given that value of the "
            "exposure, and its own covariates."
        ),
        say(SOURCES[exposure.bent.freed_by if exposure.bent else None]),
        exposure.nominal_risks and say("For the risks, the classes were modelled as nominal."),
        r.classes and say("The event here is this class."),
        say(
            "In brackets are %(level)s confidence intervals, by the delta method.",
            level=say.percent_level(),
        ),
        say(
            "The number needed is how many rows go with one event fewer or one more. It is the "
            "number needed to treat if that change is wanted, and to harm if it is not."
        ),
        not all(is_known(own.number_needed.high) for own in contrasts)
        and say(
            "An interval that reaches ∞ goes on into the opposite change: there may be no "
            "difference."
        ),
        not exposure.randomised
        and say(
            "The E-value is the least risk ratio that an unmeasured confounder would need, with "
            "both the exposure and the outcome, to explain the association away; in brackets, to "
            "bring its interval to 1."
        ),
    )


def _values(exposure: Exposure, quoted: Standardised, say: Words) -> Table:
    table, ci = Table("exposure_risks", ""), say.ci()
    table.over(("", 1))
    table.head(say.label(exposure.column))
    for name in (say("Risk"), say("Risk ratio"), say("Risk difference"), say("Number needed")):
        table.over((name, 2))
        table.head(say("Value"), ci)
    table.over(("", 1), (say("E-value"), 2))
    table.head(say("Events"), say("Value"), say("Interval"))
    by_value = {own.value: own for own in quoted.contrasts.values()}
    for value, risk in quoted.risks.items():
        table.row(value, fixed(risk.value), interval(risk.low, risk.high))
        if own := by_value.get(value):
            for measure in (own.risk_ratio, own.risk_difference, own.number_needed):
                table.add(fixed(measure.value), interval(measure.low, measure.high))
            table.add(
                _change(own.number_needed, say), fixed(own.e_value.value), fixed(own.e_value.bound)
            )
    return table


def risk_table(r: Results, say: Words) -> Table | None:
    exposure = exposure_of(r)
    quoted, confounded = quoted_risks(exposure), not exposure.randomised
    if not quoted.contrasts:
        return None
    by_value = {own.value: own for own in quoted.contrasts.values()}
    words = {"event": say.event(), "name": say.label(exposure.column)}
    caption = say("Standardised risk of %(event)s by %(name)s", **words)
    table = Table("exposure_risks", caption, _note(r, list(by_value.values()), say), whole=20)
    table.as_values = _values(exposure, quoted, say)
    table.head(say.with_unit(exposure.column), say("Risk, %%"), say("Risk ratio"))
    table.head(say("Risk difference, points"), say("Number needed"), *[say("E-value")] * confounded)
    for value, risk in quoted.risks.items():
        table.row(value, with_bounds(*in_points(risk)))
        if (own := by_value.get(value)) is None:
            table.add(reference_cell(say))
            continue
        table.add(risk_ratio_cell(own.risk_ratio), with_bounds(*in_points(own.risk_difference)))
        table.add(_needed_cell(own.number_needed, say))
        if confounded:
            e_value = f"{fixed(own.e_value.value)} ({fixed(own.e_value.bound)})"
            table.add(Number(e_value, own.e_value.value, follows=True) if risk.value > 0 else "")
    return table
