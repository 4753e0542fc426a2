"""The final model with what `predict` and `monitor` need to know about its training."""

from dataclasses import replace

import numpy as np

from logitreport.model.fitting import Fitted
from logitreport.model.given.model import GivenModel
from logitreport.model.saved.record import FORMAT, Baseline, HeldOut, HeldOutGroup
from logitreport.model.saved.scoring import Model
from logitreport.model.terms.encoding import Encoding
from logitreport.sections.evaluation.result import EVALUATION
from logitreport.sections.study.study import Study
from logitreport.stats.arrays import sigmoid, weighted_mean
from logitreport.stats.distribution import Distribution
from logitreport.stats.metrics.rates import rates_by_group

SETTINGS = {
    "title": True, "language": True, "outcome": True, "offset": True, "missing": True, "id": True,
    "weights": True, "cluster": True, "checks": True, "model": {"level"},
    "data": {"decimal", "missing_values"}, "output": {"formats", "paper"},
}  # fmt: skip


def _predictor_baseline(study: Study, name: str) -> Baseline:
    rows, marks = study.split.train.as_population(), study.landmarks[name]
    account = study.dataset.account
    special = study.dataset.variables[name].special
    coded = [float((rows.columns[name] == code) @ rows.w) for code in special]
    missing = round(rows.total - sum(marks.counts) - sum(coded), 6)
    if study.spec.missing.kind == "drop" and name in account.missing:
        # Those rows never reached training, but new data is expected to have them too.
        cases = account.rows_read - account.rows_filtered - account.rows_without_outcome
        share = account.missing[name].rows / cases
        missing = rows.total * share / (1 - share)
    mean = None if marks.cuts is None else marks.usual
    return Baseline(marks.cuts, (*marks.counts, *coded, abs(missing)), mean, special, marks.extent)


def _score_baseline(study: Study, final: Fitted | GivenModel) -> Baseline:
    rows = study.split.train.as_population()
    if rows.classes is not None:
        likeliest = final.predict(rows).log_odds.argmax(axis=1)
        return Baseline(None, (*np.bincount(likeliest, rows.w, len(rows.classes)).tolist(), 0.0))
    scores = Distribution(sigmoid(final.log_odds(rows)), rows.w)
    # Just above each decile, so that a tied score stays on its side on any machine.
    cuts = np.unique(scores.quantile(np.arange(1, 10) / 10) * (1 + 1e-12))
    return Baseline(tuple(cuts.tolist()), (*scores.counts(cuts).tolist(), 0.0), scores.mean)


def _column_means(study: Study, encoding: Encoding) -> tuple[float, ...]:
    """Centring doesn't make these zero for a product, a column with outliers or other weights."""
    rows = study.split.train.as_population()
    columns = (own for term in encoding.terms for own in encoding.term_columns(term, rows.columns))
    return (1.0, *(weighted_mean(column, rows.w) for column in columns))


def _held_out_groups(study: Study, model: Model) -> tuple[HeldOutGroup, ...]:
    held = study.predictions.final
    if (card := model.card) is None:
        groups = model.score_baseline.groups(held.p)
    else:
        groups = card.grades(card.scale.whole_score(held.log_odds)) - 1
    return tuple(
        HeldOutGroup(*np.nan_to_num([own.size, own.expected, own.observed]).tolist())
        for own in rates_by_group(held, groups, len(model.group_shares))
    )


def saved_model(study: Study, given: GivenModel | None = None) -> Model:
    final, dataset = given or study.fit.final, study.dataset
    encoding = final.encoding.restricted(
        part for part in final.encoding.terms if set(part.variables) <= set(final.variables)
    )
    columns = np.r_[0, final.encoding.columns_of(encoding.terms)]
    settings = study.spec.model_dump(include=SETTINGS, exclude_unset=True, exclude_none=True)  # type: ignore[arg-type]
    spec, outcome = study.spec, dataset.outcome
    if "missing" in settings:
        settings["missing"] = spec.missing.kind
    read_again = [
        *encoding.variables,
        outcome.name,
        *outcome.non_event * outcome.counts,
        spec.offset,
        spec.by,
        spec.weights and spec.weights.column,
    ]
    settings["variables"] = {
        name: rules.model_dump(exclude_unset=True, exclude_none=True)
        for name, rules in dataset.rules.items()
        if name in read_again and rules.model_fields_set
    }
    metrics = EVALUATION.of(study)[study.predictions.headline].watched
    model = Model(
        format=FORMAT,
        outcome=dataset.outcome,
        variables={name: dataset.variables[name] for name in encoding.variables},
        coefficients=final.equation(),
        threshold=None if study.classes else study.predictions.threshold.value,
        encoding=encoding,
        scaled_coefficients=tuple(final.beta[columns].ravel().tolist()),
        filler=final.filler and final.filler.restricted(columns),
        settings=settings,
        card=None if given else study.fit.card,
        score_baseline=_score_baseline(study, final),
        baselines={name: _predictor_baseline(study, name) for name in encoding.variables},
        held_out_sample=study.predictions.headline,
        held_out={name: HeldOut(m.value, m.low, m.high) for name, m in metrics.items()},
        declared_missing={n: own for n, own in dataset.declared_missing.items() if n in read_again},
        value_labels={n: codes for n, codes in dataset.value_labels.items() if n in read_again},
        column_means=None if final.filler else _column_means(study, encoding),
    )
    if study.classes:
        return model
    groups = _held_out_groups(study, model)
    if model.card:
        return replace(model, held_out_grades=groups)
    return replace(model, score_baseline=replace(model.score_baseline, held_out=groups))
