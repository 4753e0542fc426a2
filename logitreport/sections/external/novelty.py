"""Rows that a saved model scores though it saw few like them: blanks, and far numbers."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from logitreport.data.rows import Rows
from logitreport.model.given.saved import blank_group
from logitreport.model.saved.record import SavedModel
from logitreport.plain import count
from logitreport.sections.external.study import ExternalStudy
from logitreport.sections.monitoring.drift import FALSE_ALARMS
from logitreport.stats.arrays import weighted_mean
from logitreport.stats.metrics.drift import design_effect


@dataclass(frozen=True)
class Novelty:
    """Of one predictor, in the rows that were used. Shares are weighted, as baselines are."""

    low: float | None  # training's range, which a factor and a model in format 1 lack
    high: float | None
    below: float
    above: float
    beyond_share: float
    beyond_chance: bool
    missing_share: float
    missing_share_before: float
    more_missing: bool


def _chance(new: float, old: float, among_the_new: float) -> float:
    """That so many rows of a kind are new ones if nothing changed. With no old, it is monitor's."""
    return float(special.betainc(new, old + 1, among_the_new)) if new > 0 else 1.0


def _novelty(model: SavedModel, name: str, own: Rows) -> Novelty:
    rows, baseline, values = own.as_population(), model.baselines[name], own.columns[name]
    total, tests = sum(baseline.counts), 2 * len(model.baselines)
    group = blank_group(model, name) % len(baseline.counts)
    blank, blanks = baseline.groups(values) == group, baseline.counts[group]
    low, high = baseline.extent or (None, None)
    below = above = np.zeros(len(values), dtype=bool)
    if low is not None and high is not None:
        amounts = model.variables[name].measured(values)
        below, above = amounts < low, amounts > high
    size, effect = float(own.sampling.observations.sum()), 1.0
    if rows.sampling.robust:  # training's design isn't saved, so it is taken to be like this one
        effect = design_effect(baseline.groups(values), rows.w, rows.cluster)

    def is_many(share: float, earlier: float) -> bool:
        return _chance(share * size / effect, earlier, size / (size + total)) < FALSE_ALARMS / tests

    beyond, missing = weighted_mean(below | above, rows.w), weighted_mean(blank, rows.w)
    return Novelty(
        low=low,
        high=high,
        below=count(own.sampling.observations @ below),
        above=count(own.sampling.observations @ above),
        beyond_share=beyond,
        # Passing either of two ends is as likely as matching one old row.
        beyond_chance=is_many(beyond, 1),
        missing_share=missing,
        missing_share_before=blanks / total,
        more_missing=is_many(missing, blanks / effect),
    )


def novelties(study: ExternalStudy) -> dict[str, Novelty]:
    if (model := study.given.saved) is None:
        return {}
    return {name: _novelty(model, name, study.train) for name in model.baselines}
