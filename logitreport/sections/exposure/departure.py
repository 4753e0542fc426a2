"""Whether a number's effect has the form that the final model gives it."""

from dataclasses import dataclass
from typing import Literal

from logitreport.model.terms.derived import Groups
from logitreport.model.terms.term import Transform
from logitreport.sections.exposure.risks import Contrast, Measure, keyed, standardise, value_name
from logitreport.sections.exposure.side_models import SideModel, final_covariates, tallies
from logitreport.sections.model.statements import Statement, between_values, is_straight
from logitreport.sections.study.study import Study


@dataclass(frozen=True)
class Departure:
    """The final model against one with a freer term for the exposure, and that one's results."""

    freed_by: Literal["spline", "groups"]
    p: float  # of adding that term to the final model
    p_overall: float  # of that term alone
    evident: bool  # both are; a bend in a relation that may be flat as a whole is only a hint
    risks: dict[str, Measure]
    contrasts: dict[str, Contrast]


def _departure(
    study: Study, freed: SideModel, term: Transform, stated: dict[str, Statement], labels: list[str]
) -> Departure:
    if term.knots and is_straight(study, term.variables[0]):  # which is a spline's first column
        both, added = freed, freed.value_columns([term])[1:]
    else:
        both = SideModel.of(study, [*study.fit.final.encoding.terms, term])
        added = _of_known_values(both, term)
    p, overall = both.test(added).p, freed.test(_of_known_values(freed, term)).p
    standardised = standardise(freed, stated, labels)
    evident = p < 1 - study.level and overall < 1 - study.level
    kind: Literal["spline", "groups"] = "groups" if isinstance(term, Groups) else "spline"
    return Departure(kind, p, overall, evident, standardised.risks, standardised.contrasts)


def _of_known_values(model: SideModel, term: Transform) -> list[int]:
    columns = model.value_columns([term])
    if not isinstance(term, Groups):
        return columns
    others = model.fitted.encoding.coding[term].present[1:]
    return [column for column, k in zip(columns, others, strict=True) if k < len(term.names)]


def by_spline(study: Study, freed: SideModel, term: Transform) -> Departure:
    stated = keyed(study, between_values(study, term.variables[0]))
    labels = [value_name(study, own) for own in stated.values()]
    return _departure(study, freed.by_wald(), term, stated, labels)


def by_groups(study: Study, groups: Groups) -> Departure:
    name, freed = groups.variables[0], SideModel.of(study, [groups, *final_covariates(study)])
    seen = [k for k, size in enumerate(tallies(study, groups)[: len(groups.names)]) if size.n]
    base = groups.value_in(seen[0])
    stated = {
        f"{name}[{groups.names[k]}]": Statement(name, "level", groups.value_in(k), base)
        for k in seen
    }
    return _departure(study, freed, groups, stated, [groups.names[k] for k in seen])
