"""For each class, the results that speak of one event."""

from dataclasses import dataclass, field

from logitreport.plain import PAGE_ONLY
from logitreport.sections.effects.marginal_effects import MARGINAL_EFFECTS, MarginalEffect
from logitreport.sections.effects.result import EFFECTS, SCENARIOS, Effects, Scenario
from logitreport.sections.exposure.result import EXPOSURE, Exposure
from logitreport.sections.model.odds_ratios import ODDS_RATIOS, PredictorRatios
from logitreport.sections.part import Part
from logitreport.sections.study.study import Study


@dataclass(frozen=True)
class ClassResults:
    odds_ratios: dict[str, PredictorRatios] | None  # of a nominal class, against the first
    exposure: Exposure | None
    marginal_effects: dict[str, MarginalEffect]
    scenarios: list[Scenario]
    effects: Effects | None = field(metadata=PAGE_ONLY)


def compute(study: Study) -> dict[str, ClassResults]:
    return {
        name: ClassResults(
            odds_ratios=ODDS_RATIOS.of(view) if name in study.with_odds_ratios else None,
            exposure=EXPOSURE.of(view) if EXPOSURE.applies(view) else None,
            marginal_effects=MARGINAL_EFFECTS.of(view),
            scenarios=SCENARIOS.of(view),
            effects=EFFECTS.of(view) if EFFECTS.applies(view) else None,
        )
        for name, view in study.by_class.items()
    }


BY_CLASS = Part(compute)
