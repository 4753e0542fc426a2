"""The nomogram's axes, named and marked."""

import math
from itertools import repeat

from markupsafe import Markup

from logitreport.document.charts import Figure
from logitreport.document.language import joined, listed, plain_text, sentences
from logitreport.document.rulers import Ruler, Rulers, Tick
from logitreport.document.words import Words
from logitreport.sections.calculator.graduation import in_steps
from logitreport.sections.calculator.nomogram import (
    FULL_SCALE,
    Nomogram,
    OutcomeAxis,
    PointsAxis,
    Shown,
)


def _text(value: Shown, say: Words) -> str:
    if value is None or isinstance(value, str):
        return plain_text(say("missing") if value is None else value)
    return f"{value:z,.12g}".replace("-", "−")


def _scale(name: str, low: float, high: float) -> Ruler:
    values, ranks = in_steps(low, high)
    marks = zip(values.tolist(), ranks.tolist(), strict=True)
    ticks = [Tick((value - low) / (high - low), f"{value:,g}", rank) for value, rank in marks]
    return Ruler(plain_text(name), "", ticks)


def _predictor(axis: PointsAxis, say: Words) -> Ruler:
    texts = [_text(value, say) for value in axis.values]
    places = (axis.points / FULL_SCALE).tolist()
    if axis.ranks is None:
        asides = (
            plain_text(say("(%(points)s pt)", points=round(own))) for own in axis.points.tolist()
        )
        ticks = list(map(Tick, places, texts, repeat(None), asides))
    else:
        ticks = list(map(Tick, places, texts, axis.ranks.tolist()))
    conditions = [joined(say.label(n), " = ", _text(v, say)) for n, v in axis.within.items()]
    if axis.part == "stretch":
        conditions.append(say("%(low)s to %(high)s", low=texts[0], high=texts[-1]))
    elif axis.part == "absent":
        conditions.append(say("without a value"))
    return Ruler(
        plain_text(say.with_unit(axis.name)),
        plain_text(listed(conditions)),
        ticks,
        names_its_ends=True,
    )


def _outcome(axis: OutcomeAxis, nomogram: Nomogram, say: Words) -> Ruler:
    low, high = nomogram.totals
    marks = zip(axis.totals.tolist(), axis.probabilities.tolist(), axis.ranks.tolist(), strict=True)
    ticks = [Tick((total - low) / (high - low), f"{100 * p:.8g}", rank) for total, p, rank in marks]
    detail = axis.lowest_class or ""
    if axis is not nomogram.outcomes[-1]:
        detail = say("%(name)s or higher", name=detail)
    name = joined(say("Probability"), " (%)")
    return Ruler(plain_text(name), plain_text(detail), ticks, has_bare_ticks=False)


def _at_most(value: float) -> str:
    return f"{math.ceil(10 * value) / 10:.1f}"


def _note(nomogram: Nomogram, say: Words) -> Markup:
    axes = nomogram.axes
    return sentences(
        say(
            "Find each predictor’s value on its axis, and read its points on the top scale. Add "
            "them up, find the sum under total points, and read the probability below it."
        ),
        nomogram.is_cut
        and say("A sum beyond the scale has a probability beyond the last one shown."),
        len({axis.name for axis in axes}) < len(axes)
        and say("Where a predictor has several axes, use only the one that fits the case."),
        any(axis.within for axis in axes)
        and say("An axis includes the points of any predictor that is named under it."),
        any(isinstance(value, float) for axis in axes for value in axis.within.values())
        and say("For a number between those of two axes, take points between theirs."),
        nomogram.points_error > 0
        and say(
            "Small turns in the curves are levelled out. That moves a total by at most %(points)s "
            "points, and a probability by at most %(change)s percentage points.",
            points=_at_most(nomogram.points_error),
            change=_at_most(100 * nomogram.probability_error),
        ),
    )


def nomogram_figure(nomogram: Nomogram, say: Words) -> Figure | None:
    if nomogram.obstacle:
        return None
    predictors = [_predictor(axis, say) for axis in nomogram.axes]
    ordinal = nomogram.outcomes[0].lowest_class is not None
    caption = say("Nomogram for the probability of %(event)s", event=say.event())
    figure = Figure(say("Nomogram") if ordinal else caption, _note(nomogram, say))
    # The title isn't drawn; it describes the picture to a screen reader.
    chart = figure.chart(title="; ".join(dict.fromkeys(own.name for own in predictors)))
    outcomes = [_outcome(axis, nomogram, say) for axis in nomogram.outcomes]
    chart.rulers = Rulers(
        [_scale(say("Points"), 0, FULL_SCALE), *predictors],
        [_scale(say("Total points"), *nomogram.totals), *outcomes],
    )
    return figure
