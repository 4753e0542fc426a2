"""The given model as `model.json`: unchanged, with this table's baselines and metrics."""

from dataclasses import replace

import numpy as np

from logitreport.model.given.saved import blank_group
from logitreport.model.saved.record import Baseline
from logitreport.model.saved.scoring import Model
from logitreport.sections.external.study import ExternalStudy
from logitreport.sections.model.export import saved_model
from logitreport.stats.arrays import logit, sigmoid


def _baseline(new: Baseline, model: Model, name: str) -> Baseline:
    """Two things in a baseline decide which rows can be scored, so those stay the model's."""
    old, fills = model.baselines[name], model.filler is not None
    moved = [*new.counts[:-1], 0.0]  # blanks that were dropped here go where the model puts them
    moved[blank_group(model, name)] += new.counts[-1]
    counts = tuple(moved)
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
    rule = {"missing": original.spec.missing.kind}  # whatever was done with blanks here
    return replace(
        original,
        format=model.format,
        outcome=model.outcome,
        threshold=model.threshold,
        settings=model.settings | rule,
        score_baseline=model.score_baseline,
        baselines={name: _baseline(own, original, name) for name, own in model.baselines.items()},
        held_out_sample=model.held_out_sample,
        held_out=model.held_out,
    )
