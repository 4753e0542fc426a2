"""How much each of a smooth model's terms moves its predictions."""

from dataclasses import dataclass, replace

from logitreport.model.smooth import SmoothFit, spreads
from logitreport.sections.part import Part
from logitreport.sections.study.study import Study


@dataclass(frozen=True)
class Importance:
    spread: float  # the standard deviation of its part of the log-odds, over the training rows
    df: float  # effective
    pair: bool


def compute(study: Study) -> dict[str, Importance]:
    """The most important first."""
    final = study.fit.final
    assert isinstance(final, SmoothFit)
    sizes = spreads(replace(final.design, rows=study.population), final.beta)
    return {
        term.name: Importance(sizes[term], final.degrees[term], len(term.variables) > 1)
        for term in sorted(final.blocks, key=lambda term: -sizes[term])
    }


def by_importance(study: Study) -> list[str]:
    return [name for name, own in IMPORTANCE.of(study).items() if not own.pair]


IMPORTANCE = Part(compute, applies=lambda study: study.spec.model.is_smooth)
