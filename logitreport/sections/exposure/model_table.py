"""The exposure's odds ratios, crude and in each model."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from markupsafe import Markup

from logitreport.document.language import sentences
from logitreport.document.numbers import p_value, whole
from logitreport.document.tables import Table
from logitreport.document.words import Words
from logitreport.sections.exposure.cells import (
    adjustments,
    comparison,
    exposure_of,
    model_name,
    ratio_cell,
    ratio_mark,
    ratio_notes,
    ratio_values,
    reference_cell,
    shown_models,
    stated,
    tally_cell,
    trend_scores,
)
from logitreport.sections.exposure.dose_response import Group
from logitreport.sections.exposure.result import Compared, Exposure
from logitreport.sections.exposure.side_models import Ratio, Tally, total_of
from logitreport.sections.results import Results
from logitreport.spec.study_keys import CRUDE_MODEL

MODELS_ACROSS, MODELS_ACROSS_WITH_P = 4, 3


@dataclass(frozen=True)
class _Line:
    """A row of the table: a heading, a reference, or a ratio or a p-value in each model."""

    text: str
    style: str = "indent"
    size: Tally | Group | None = None
    ratios: dict[str, Ratio] | None = None
    p: dict[str, float] | None = None


def _ratios_line(exposure: Exposure, compared: Compared, text: str, size: Tally | None) -> _Line:
    ratios = {key: stated(own[compared.key], compared) for key, own in exposure.models.items()}
    return _Line(text, size=size, ratios=ratios)


def _level_lines(exposure: Exposure, say: Words) -> Iterator[_Line]:
    by_level = {compared.value: compared for compared in exposure.compared}
    yield _Line(say.with_unit(exposure.column), "group")
    in_order = sorted(exposure.counts, key=lambda own: not exposure.groups and own in by_level)
    for level in in_order:
        size = exposure.counts[level]
        if level in by_level:
            yield _ratios_line(exposure, by_level[level], level, size)
        else:
            yield _Line(level, size=size)
    yield _Line(say("p, over all levels"), p={key: own.p for key, own in exposure.tests.items()})


def _number_lines(r: Results, say: Words) -> Iterator[_Line]:
    exposure, name = exposure_of(r), say.with_unit(exposure_of(r).column)
    total, single = total_of(exposure.counts.values()), len(exposure.compared) == 1
    yield _Line(say("%(name)s, as a number", name=name), "group")
    for compared in exposure.compared:
        text = say.comparison(exposure.column, compared)
        yield _ratios_line(exposure, compared, text, total if single else None)
    if not single:
        yield _Line(
            say("p, over the whole curve"), p={k: own.p for k, own in exposure.tests.items()}
        )
    yield _Line(say("%(name)s, in groups", name=name), "group")
    for index, group in enumerate(exposure.groups[CRUDE_MODEL].rows):
        ratios: dict[str, Ratio] = {key: own.rows[index] for key, own in exposure.groups.items()}
        yield _Line(group.label, size=group, ratios=None if group.reference else ratios)


def _lines(r: Results, say: Words) -> list[_Line]:
    exposure = exposure_of(r)
    lines = list(
        _number_lines(r, say) if exposure.kind == "number" else _level_lines(exposure, say)
    )
    trends = {key: own.p_trend for key, own in exposure.groups.items()}
    return lines + [_Line(say("p for trend"), p=trends)] * bool(trend_scores(r))


def _note(r: Results, lines: list[_Line], say: Words) -> Markup:
    exposure = exposure_of(r)
    ratios = (own for line in lines for own in (line.ratios or {}).values())
    return sentences(
        *adjustments(exposure, say),
        say("Every model uses the same %(n)s observations.", n=whole(r.model.n)),
        exposure.by_quartiles and say("The groups are split at the quartiles."),
        trend_scores(r) == "ranks"
        and say("The trend is over the levels, numbered in the order shown."),
        trend_scores(r) == "medians" and say("The trend takes each group’s median as a number."),
        ratio_notes(r, ratios, say),
    )


def _caption(exposure: Exposure, say: Words) -> Markup:
    words = {"event": say.event(), "name": say.label(exposure.column)}
    return say("Odds ratios of %(event)s by %(name)s, crude and adjusted", **words)


def _cells(r: Results, line: _Line, key: str, with_p: bool, say: Words) -> list[str]:
    if line.p is not None:
        return [*[""] * with_p, p_value(line.p[key])]
    if line.ratios is None:
        return [reference_cell(say), *[""] * with_p]
    return [ratio_cell(r, line.ratios[key]), *[p_value(line.ratios[key].p)] * with_p]


def _models_stacked(r: Results, lines: list[_Line], say: Words) -> Table:
    """For more models than fit across the page."""
    exposure = exposure_of(r)
    table = Table("exposure", _caption(exposure, say), folded=False)
    table.head(
        say.with_unit(exposure.column), say.events_of_n(), say("OR (%(ci)s)", ci=say.ci()), "p"
    )
    for key in shown_models(exposure):
        table.row(model_name(key, say), style="group strong")
        for line in (line for line in lines if line.style != "group"):
            table.row(line.text, tally_cell(line.size) if line.size else "", style="indent")
            table.add(*_cells(r, line, key, True, say))
    return table


def _models_across(r: Results, lines: list[_Line], say: Words) -> Table:
    keys = shown_models(exposure_of(r))
    with_p = len(keys) <= MODELS_ACROSS_WITH_P
    table = Table("exposure", _caption(exposure_of(r), say), folded=False, whole=20)
    table.over(("", 2), *((model_name(key, say), 1 + with_p) for key in keys))
    table.head(say("Exposure"), say.events_of_n())
    table.head(*[say("OR (%(ci)s)", ci=say.ci()), *["p"] * with_p] * len(keys))
    for line in lines:
        table.row(line.text, tally_cell(line.size) if line.size else "", style=line.style)
        for key in keys if line.style != "group" else ():
            table.add(*_cells(r, line, key, with_p, say))
    return table


def _models_down(r: Results, line: _Line, say: Words) -> Table:
    """For two levels, where each model has one ratio."""
    exposure = exposure_of(r)
    caption = say(
        "Odds ratio of %(event)s for %(comparison)s, crude and adjusted",
        event=say.event(),
        comparison=comparison(exposure.column, exposure.compared[0], say),
    )
    arms = str(exposure.compared[0].value), exposure.reference
    table = Table("exposure", caption, whole=20)
    table.over(("", 1), (say.events_of_n(), 2), ("", 2))
    table.head(say("Model"), *arms, say("OR (%(ci)s)", ci=say.ci()), "p")
    for key in shown_models(exposure):
        own = (line.ratios or {})[key]
        table.row(model_name(key, say), *(tally_cell(exposure.counts[arm]) for arm in arms))
        table.add(ratio_cell(r, own), p_value(own.p))
        table.rows[-1].mark = ratio_mark(own)
    return table


def _values(r: Results, lines: list[_Line], say: Words) -> Table:
    table = Table("exposure", "")
    table.head(say("Model"), say("Exposure"), say.events_of_n(), say("OR"), say.ci(), "p")
    for key in exposure_of(r).models:
        for line in (line for line in lines if line.style != "group"):
            table.row(model_name(key, say), line.text, tally_cell(line.size) if line.size else "")
            if line.p is not None:
                table.end_with(p_value(line.p[key]))
            else:
                table.add(*(ratio_values(line.ratios[key]) if line.ratios else [whole(1)]))
    return table


def model_table(r: Results, say: Words) -> Table:
    exposure, lines = exposure_of(r), _lines(r, say)
    if exposure.kind == "binary":
        table = _models_down(r, next(line for line in lines if line.ratios), say)
    elif len(shown_models(exposure)) <= MODELS_ACROSS:
        table = _models_across(r, lines, say)
    else:
        table = _models_stacked(r, lines, say)
    return replace(table, note=_note(r, lines, say), as_values=_values(r, lines, say))
