"""How much each of a smooth model's terms moves its predictions."""

from dataclasses import dataclass

from logitreport.model.smooth import SmoothFit, spreads
from logitreport.model.terms.term import Term
from logitreport.sections.model.odds_ratios import shown_value
from logitreport.sections.part import Part
from logitreport.sections.study.study import Study


@dataclass(frozen=True)
class Importance:
    spread: float  # the standard deviation of its part of the log-odds, over the training rows
    df: float  # effective
    pair: bool
    held: dict[str, float | str]  # a predictor's partners in pairs, where its odds ratios hold them


def compute(study: Study) -> dict[str, Importance]:
    """The most important first."""
    final = study.fit.final
    assert isinstance(final, SmoothFit)
    sizes = spreads(final.encoding, final.design.matrix, study.population.w, final.beta)

    paired = [term.variables for term in final.blocks if len(term.variables) > 1]

    def held(term: Term) -> dict[str, float | str]:
        pairs = (own for own in paired if {*own} > {*term.variables})
        others = (name for pair in pairs for name in pair if name not in term.variables)
        return {name: shown_value(study, name, study.held.usual[name]) for name in others}

    return {
        term.name: Importance(sizes[term], final.degrees[term], len(term.variables) > 1, held(term))
        for term in sorted(final.blocks, key=lambda term: -sizes[term])
    }


def by_importance(study: Study) -> list[str]:
    return [name for name, own in IMPORTANCE.of(study).items() if not own.pair]


IMPORTANCE = Part(compute, applies=lambda study: study.spec.model.is_smooth)
