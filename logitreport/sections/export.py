"""The final model with what `predict` and `monitor` need to know about its training."""

import numpy as np

from logitreport.model.saved import FORMAT, Baseline, HeldOut, Model
from logitreport.sections import evaluation
from logitreport.sections.study import Study
from logitreport.stats.arrays import Floats, Values, sigmoid
from logitreport.stats.distribution import Distribution

SETTINGS = {
    "title": True, "language": True, "outcome": True, "offset": True, "missing": True, "id": True,
    "weights": True, "cluster": True, "checks": True, "model": {"level"},
    "data": {"decimal", "missing_values"}, "output": {"formats", "paper"},
}  # fmt: skip


def _baseline(cuts: tuple[float, ...] | None, groups: int, values: Values, w: Floats) -> Floats:
    return Baseline(cuts, (0.0,) * (groups + 1)).tally(values, w)


def _predictor_baseline(study: Study, name: str) -> Baseline:
    rows, marks, account = study.train, study.landmarks[name], study.dataset.account
    levels = study.dataset.variables[name].levels
    cuts = None if levels is not None else marks.values[:-1] or marks.deciles
    counts = _baseline(cuts, len(levels or ()) or len(cuts or ()) + 1, rows.columns[name], rows.w)
    if study.spec.missing == "drop" and name in account.missing:
        # Those rows never reached training, but new data is expected to have them too.
        share = account.missing[name].rows / (account.rows_read - account.rows_filtered)
        counts[-1] = rows.total * share / (1 - share)
    return Baseline(cuts, tuple(counts.tolist()))


def _score_baseline(study: Study) -> Baseline:
    p, w = sigmoid(study.log_odds), study.train.w
    # Just above each decile, so that a tied score stays on its side on any machine.
    deciles = Distribution(p, w).quantile(np.arange(1, 10) / 10) * (1 + 1e-12)
    cuts = tuple(np.unique(deciles).tolist())
    return Baseline(cuts, tuple(_baseline(cuts, len(cuts) + 1, p, w).tolist()))


def saved_model(study: Study) -> Model:
    final, dataset = study.final, study.dataset
    encoding = final.encoding.restricted(
        part for part in final.encoding.terms if set(part.variables) <= set(final.variables)
    )
    columns = np.r_[0, final.encoding.columns_of(encoding.terms)]
    settings = study.spec.model_dump(include=SETTINGS, exclude_unset=True, exclude_none=True)  # type: ignore[arg-type]
    read_again = [*encoding.variables, dataset.outcome.name, study.spec.offset]
    settings["variables"] = {
        name: rules.model_dump(exclude_unset=True, exclude_none=True)
        for name, rules in dataset.rules.items()
        if name in read_again and rules.model_fields_set
    }
    metrics = evaluation.compute(study)[study.headline].metrics
    return Model(
        format=FORMAT,
        outcome=dataset.outcome,
        variables={name: dataset.variables[name] for name in encoding.variables},
        coefficients=final.equation(),
        threshold=study.threshold.value,
        encoding=encoding,
        weights=tuple(final.beta[columns].tolist()),
        settings=settings,
        score_baseline=_score_baseline(study),
        baselines={name: _predictor_baseline(study, name) for name in encoding.variables},
        held_out_sample=study.headline,
        held_out={name: HeldOut(m.value, m.low, m.high) for name, m in metrics.items()},
    )
