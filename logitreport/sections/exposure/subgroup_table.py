"""The subgroups' odds ratios, with their forest plot."""

from dataclasses import dataclass, replace

from markupsafe import Markup

from logitreport.data.cells.levels import MISSING_LEVEL
from logitreport.document.language import joined, sentences
from logitreport.document.numbers import is_known, p_value, whole
from logitreport.document.tables import Mark, Table
from logitreport.document.words import Words
from logitreport.sections.exposure.cells import (
    comparison,
    exposure_of,
    ratio_cell,
    ratio_mark,
    ratio_notes,
    ratio_values,
    reference_cell,
    stated,
    tally_cell,
)
from logitreport.sections.exposure.side_models import Ratio, Tally, total_of
from logitreport.sections.exposure.subgroups import EVERYONE
from logitreport.sections.results import Results
from logitreport.spec.study_keys import FINAL_MODEL_NAME


class _Builder:
    """Fills the printed table and its plain values together."""

    def __init__(self, r: Results, say: Words) -> None:
        self.r, self.say, self.exposure = r, say, exposure_of(r)
        exposure, single = self.exposure, len(self.exposure.compared) == 1
        named = (
            comparison(exposure.column, exposure.compared[0], say)
            if single
            else say.label(exposure.column)
        )
        caption = say(
            "Odds ratio of %(event)s for %(comparison)s, in subgroups",
            event=say.event(),
            comparison=named,
        )
        self.table = Table("exposure_subgroups", caption, folded=False, whole=24)
        self.values = Table("exposure_subgroups", caption)
        self.arms = [str(exposure.compared[0].value), exposure.reference] * (
            exposure.kind == "binary"
        )
        if self.arms:
            self.table.over(("", 1), (say.events_of_n(), 2), ("", 2))
        self.table.head(say("Subgroup"), *self.arms or [say.events_of_n()])
        self.table.head(say("OR (%(ci)s)", ci=say.ci()), say("p for interaction"))
        self.values.head(say("Subgroup"), say("Exposure"), say.events_of_n())
        self.values.head(say("OR"), say.ci(), "p", say("p for interaction"))

    def heading(self, name: str, p: float) -> None:
        for table in (self.table, self.values):
            table.row(self.say.with_unit(name), style="group")
            table.end_with(p_value(p))

    def _reference(self, text: str, size: Tally, style: str) -> None:
        reference = self.exposure.reference
        self.values.row(text, reference, tally_cell(size), whole(1), style=style)
        if not self.arms:
            self.table.row(joined(text, ": ", reference), tally_cell(size), style=style)
            self.table.add(reference_cell(self.say), "")
            self.table.rows[-1].mark = Mark(1)

    def subgroup(
        self, text: str, ratios: dict[str, Ratio], counts: dict[str, Tally], style: str
    ) -> None:
        exposure, is_number = self.exposure, self.exposure.kind == "number"
        if not is_number:
            self._reference(text, counts[exposure.reference], style)
        for compared in exposure.compared:
            own = stated(ratios[compared.key], compared)
            which = (
                self.say.comparison(exposure.column, compared) if is_number else str(compared.value)
            )
            size = tally_cell(counts[EVERYONE if is_number else which])
            named = joined(text, len(exposure.compared) > 1 and which, between=": ")
            self.table.row(
                named, *[tally_cell(counts[arm]) for arm in self.arms] or [size], style=style
            )
            self.table.add(ratio_cell(self.r, own), "")
            self.table.rows[-1].mark = ratio_mark(own)
            self.values.row(text, which, size, *ratio_values(own), style=style)


def _note(r: Results, say: Words) -> Markup:
    subgroups = exposure_of(r).subgroups
    split = [name for name, own in subgroups.items() if own.split_at is not None]
    levels = [level for own in subgroups.values() for level in own.levels.values()]
    return sentences(
        say(
            "Each column’s ratios come from the final model with that column and its interaction "
            "with the exposure. The p-values are not adjusted for their number."
        ),
        r.model.kind == "nominal" and say("Those tests are of all classes together."),
        split and say("Split at the median: %(names)s.", names=say.terms(split)),
        any(MISSING_LEVEL in own.levels for own in subgroups.values())
        and say("Rows without a value take no part in the test."),
        ratio_notes(r, (own for level in levels for own in level.values()), say),
    )


def subgroup_table(r: Results, say: Words) -> Table | None:
    exposure = exposure_of(r)
    if not exposure.subgroups:
        return None
    builder, sizes = _Builder(r, say), exposure.counts
    overall = sizes | {EVERYONE: total_of(sizes.values())} if exposure.kind == "number" else sizes
    builder.subgroup(say("Overall"), exposure.models[FINAL_MODEL_NAME], overall, "strong")
    for name, own in exposure.subgroups.items():
        builder.heading(name, own.p_interaction)
        for level, ratios in own.levels.items():
            text = say("Missing") if level == MISSING_LEVEL else level
            builder.subgroup(text, ratios, own.counts[level], "indent")
    return replace(builder.table, note=_note(r, say), as_values=builder.values)


@dataclass(frozen=True)
class SubgroupVerdict:
    tested: bool
    differing: list[str]  # columns, allowing for their number
    doubtful: list[str]  # those that differ only without that allowance


def subgroup_verdict(r: Results) -> SubgroupVerdict:
    subgroups, alpha = exposure_of(r).subgroups, 1 - r.model.level
    return SubgroupVerdict(
        any(is_known(own.p_interaction) for own in subgroups.values()),
        [name for name, own in subgroups.items() if own.p_holm < alpha],
        [name for name, own in subgroups.items() if own.p_interaction < alpha <= own.p_holm],
    )
