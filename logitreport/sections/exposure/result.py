"""The exposure's odds ratios in each model, with everything else that a paper says of it."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Literal

from logitreport.data.cells.numbers import number_text
from logitreport.errors import Finding
from logitreport.model.terms.derived import Groups
from logitreport.plain import PAGE_ONLY
from logitreport.sections.diagnostics.proportional_odds import fails_for_the_exposure
from logitreport.sections.diagnostics.shape_tests import ALPHA
from logitreport.sections.exposure.departure import Departure, by_groups, by_spline
from logitreport.sections.exposure.dose_response import (
    Curve,
    Trend,
    curve,
    ordered_groups,
    spline_term,
    trends,
)
from logitreport.sections.exposure.limits import poor_overlap, sparse_levels
from logitreport.sections.exposure.risks import Contrast, Measure, keyed, standardise, value_name
from logitreport.sections.exposure.side_models import (
    Ratio,
    SideModel,
    Tally,
    exposure_terms,
    final_covariates,
    request_of,
    tallies,
)
from logitreport.sections.exposure.subgroups import Subgroups, by_subgroup
from logitreport.sections.model.statements import (
    Statement,
    between_values,
    comparisons,
    grouping,
)
from logitreport.sections.part import Part
from logitreport.sections.study.grouping import exposure_groups, groups_of
from logitreport.sections.study.study import Study
from logitreport.sections.summary.result import FEWEST_ROWS
from logitreport.spec.study_keys import CRUDE_MODEL, FINAL_MODEL_NAME
from logitreport.stats.fitting.estimates import Test


@dataclass(frozen=True)
class Compared:
    """What a row of odds ratios compares, in the fields that `say.comparison` reads."""

    key: str
    kind: Literal["step", "doubling", "between", "level"]
    value: float | str | None = None
    against: float | str | None = None
    power: float = 1.0  # turns a ratio per `per` units into one per the step that is stated


@dataclass(frozen=True)
class Exposure:
    column: str
    kind: Literal["binary", "levels", "number"]
    randomised: bool
    per: float
    reference: str
    counts: dict[str, Tally]  # at each level, or in each group of a number
    covariates: dict[str, list[str]]  # of each model
    models: dict[str, dict[str, Ratio]]
    tests: dict[str, Test]  # of all its terms, in each model
    groups: dict[str, Trend]
    curve: Curve | None
    departure: Departure | None
    subgroups: dict[str, Subgroups]
    risks: dict[str, Measure]
    contrasts: dict[str, Contrast]
    nominal_risks: bool  # in place of an ordinal model's, whose odds aren't proportional
    compared: list[Compared] = field(metadata=PAGE_ONLY)
    by_quartiles: bool = field(metadata=PAGE_ONLY)

    @property
    def bent(self) -> Departure | None:
        """What page one goes by, if the final model's form clearly misdescribes the exposure."""
        return self.departure if self.departure and self.departure.evident else None


def _arms(study: Study) -> Groups | None:
    """The levels of an exposure that the models take as levels, or that has only two values."""
    name = request_of(study).name
    variable, coding = study.dataset.variables[name], grouping(study, name)
    if coding is not None and variable.levels is None:
        return Groups.at_cuts(variable, coding.term.cuts)
    if coding is not None or len(study.landmarks[name].values) == 2:
        return groups_of(study.dataset, name, ())
    return None


def _compared(study: Study, key: str, statement: Statement, per: float) -> Compared:
    marks = study.landmarks[statement.name]
    if statement.kind == "doubling":
        return Compared(key, "doubling")
    if statement.kind == "between" and len(marks.values) == 2:
        return Compared(key, "level", number_text(statement.value), number_text(statement.base))
    if statement.kind == "step" and len(marks.values) == 2:
        low, high = marks.values
        return Compared(key, "level", number_text(high), number_text(low), (high - low) / per)
    if statement.kind == "step":
        return Compared(key, "step", marks.step, power=marks.step / per)
    if coding := grouping(study, statement.name):
        reference = (coding.levels or ())[coding.present[0]]
        return Compared(key, "level", value_name(study, statement), reference)
    return Compared(key, "between", statement.value, statement.base)


def _risk_statements(study: Study, stated: dict[str, Statement]) -> dict[str, Statement]:
    """A coefficient per step gets the contrast of one step from the reference."""
    key, first = next(iter(stated.items()))
    if first.kind in ("level", "between"):
        return stated
    name, few = first.name, study.landmarks[first.name].values
    if len(few) == 2:
        return {
            "": Statement(name, "between", few[0], few[0]),
            key: Statement(name, "between", few[1], few[0]),
        }
    values = between_values(study, name)
    if few and name not in study.references.quoted:  # a line says little where few rows are
        seen = dict(zip(few, tallies(study, groups_of(study.dataset, name, ())), strict=False))
        well_seen = [
            s
            for s in values
            if s.value == s.base or seen.get(s.value, Tally(0, 0)).n >= FEWEST_ROWS
        ]
        values = well_seen if len(well_seen) > 1 else values
    found = keyed(study, values)
    base = next(iter(found.values())).base
    value = 2 * base if first.kind == "doubling" else base + first.value - first.base
    return found | {key: Statement(name, "between", value, base)}


def _along_its_dose(study: Study, groups: Groups | None) -> tuple[Curve | None, Departure | None]:
    """`groups` are those of an exposure that the models take as a number."""
    if (spline := spline_term(study)) is None:
        return None, by_groups(study, groups) if groups else None
    model = SideModel.of(study, [spline, *final_covariates(study)])
    is_free = groups is None or spline in exposure_terms(study)
    return curve(model, spline), None if is_free else by_spline(study, model, spline)


def compute(study: Study) -> Exposure:
    request, own = request_of(study), exposure_terms(study)
    name, arms, ordered = request.name, _arms(study), ordered_groups(study)
    per = study.dataset.variables[name].per or 1.0
    every = keyed(study, comparisons(study, name, per))
    stated = {key: s for key, s in every.items() if s.value != s.base}
    adjustments = {
        CRUDE_MODEL: [],
        **request.adjustments,
        FINAL_MODEL_NAME: final_covariates(study),
    }
    models = {key: SideModel.of(study, [*own, *terms]) for key, terms in adjustments.items()}
    at_values = _risk_statements(study, every)
    standardised = standardise(
        models[FINAL_MODEL_NAME], at_values, [value_name(study, s) for s in at_values.values()]
    )
    along, freed = _along_its_dose(study, ordered if arms is None else None)
    counted = arms or exposure_groups(study)
    counts = zip(counted.names, tallies(study, counted), strict=False)
    return Exposure(
        column=name,
        kind="number" if arms is None else "binary" if len(stated) == 1 else "levels",
        randomised=request.randomised,
        per=per,
        reference=next(value_name(study, s) for s in at_values.values() if s.value == s.base),
        counts={level: size for level, size in counts if size.n},
        covariates={
            key: [term.name for term in model.fitted.blocks if not study.concerns(term)]
            for key, model in models.items()
        },
        models={
            key: dict(zip(stated, model.ratios(list(stated.values())), strict=True))
            for key, model in models.items()
        },
        tests={key: model.test(model.value_columns(own)) for key, model in models.items()},
        groups=trends(study, ordered, models) if ordered else {},
        curve=along,
        departure=freed,
        subgroups=by_subgroup(study, stated, arms),
        risks=standardised.risks,
        contrasts=standardised.contrasts,
        nominal_risks=fails_for_the_exposure(study),
        compared=[_compared(study, key, statement, per) for key, statement in stated.items()],
        by_quartiles=counted.is_cut
        and arms is None
        and not request.cuts
        and len(counted.names) == 4,
    )


def findings(study: Study, exposure: Exposure) -> Iterator[Finding]:
    if bent := exposure.bent:
        figures = {"p": bent.p, "freed_by": bent.freed_by}
        yield Finding(
            "exposure_curve", "warning" if bent.p < ALPHA else "note", exposure.column, figures
        )
    if exposure.kind == "number":
        thin = sparse_levels(study, exposure_groups(study))
        yield from (replace(own, severity="note") for own in thin)
    if arms := _arms(study):
        yield from sparse_levels(study, arms)
        yield from poor_overlap(study, arms, exposure.reference)
    if study.spec.predictors is None and exposure.covariates[FINAL_MODEL_NAME]:
        yield Finding("all_columns_adjusted", "note", exposure.column)


EXPOSURE = Part(compute, findings, applies=lambda study: study.exposure is not None)
