"""The given model as `model.json`: unchanged, with this table's baselines and metrics."""

from dataclasses import replace

import numpy as np

from logitreport.model.saved.record import Baseline
from logitreport.model.saved.scoring import Model
from logitreport.sections.external.study import ExternalStudy
from logitreport.sections.model.export import saved_model
from logitreport.stats.arrays import logit, sigmoid


def _baseline(new: Baseline, old: Baseline, fills: bool) -> Baseline:
    """Two things in a baseline decide which rows can be scored, so those stay the model's."""
    counts = new.counts
    if fills and (counts[-1] > 0) != (old.counts[-1] > 0):
        counts = (*counts[:-1], sum(counts[:-1]) * old.counts[-1] / sum(old.counts[:-1]))
    return replace(new, counts=counts, extent=old.extent or new.extent)


def given_model(study: ExternalStudy) -> Model | None:
    if study.given.model is None:
        return None
    model, original = saved_model(study, study.given.model), study.given.saved
    if study.keys.score and model.threshold:  # a score at the threshold must survive its logit
        back = sigmoid(logit(np.array([model.threshold])))[0]
        return replace(model, threshold=min(model.threshold, float(back)))
    if original is None:
        return model
    fills = original.filler is not None
    return replace(
        original,
        format=model.format,
        outcome=model.outcome,
        threshold=model.threshold,
        settings=model.settings,
        score_baseline=model.score_baseline,
        baselines={
            name: _baseline(own, original.baselines[name], fills)
            for name, own in model.baselines.items()
        },
        held_out_sample=model.held_out_sample,
        held_out=model.held_out,
    )
