"""Training, validation and test rows, and the folds of cross-validation."""

import zlib
from dataclasses import dataclass, replace

import numpy as np

from logitreport.data.classes import rare_classes
from logitreport.data.dataset import Dataset
from logitreport.data.rows import Rows
from logitreport.data.study_design import SAMPLES
from logitreport.errors import Finding, InputError, listing
from logitreport.spec.keys import Spec
from logitreport.spec.load import Job
from logitreport.stats.arrays import Ints
from logitreport.stats.resample import Fold, folds_from_labels, partition

DEFAULT_FOLDS = 10
FEW_CLUSTERS, FEW_DESIGN_DF = 30, 8


def random_stream(seed: int, purpose: str, index: int = 0) -> np.random.Generator:
    """Each use of chance has its own stream, so adding one step never changes another."""
    return np.random.default_rng([seed, zlib.crc32(purpose.encode()), index])


@dataclass(frozen=True)
class Split:
    train: Rows
    holdouts: dict[str, Rows]
    folds: list[Fold]  # of the training rows; empty when nothing needs them
    findings: list[Finding]
    weight_scale: float  # sampling weights are held with a mean of one in the training rows


def make_folds(rows: Rows, count: int, labels: Ints | None, rng: np.random.Generator) -> list[Fold]:
    """Random folds are no more than the units of the rarer outcome."""
    if labels is not None:
        folds = folds_from_labels(labels, rows.w, int(labels.max()) + 1)
    else:
        count = max(min(count, rows.units.fewest), 2)
        folds = partition(rows.units, [1.0] * count, rng)
    return [fold for fold in folds if len(fold.rows)]


def has_both_outcomes(rows: Rows) -> bool:
    """Or, of more classes, any two."""
    return int((rows.by_class(rows.w) > 1e-9).sum()) > 1


def _samples(job: Job, rows: Rows) -> dict[str, Rows]:
    keys, rng = job.spec.validation, random_stream(job.spec.seed, "holdout")
    samples = {"train": rows}
    if (labels := rows.roles.sample) is not None:
        parts = zip(SAMPLES, folds_from_labels(labels, rows.w, 3), strict=True)
        samples = {name: rows.part(part) for name, part in parts if len(part.rows)}
        if "train" not in samples or len(samples) < 2:
            raise job.origin.error(
                ("validation", "column" if keys.column else "test_from"),
                f"every row is {' or '.join(samples)}. It needs rows to train on and rows to test.",
            )
    shares = {"validation": keys.validation, "test": keys.test}
    if wanted := {name: share for name, share in shares.items() if share}:
        rest = samples["train"]
        folds = partition(rest.units, [1 - sum(wanted.values()), *wanted.values()], rng)
        samples |= {n: rest.part(fold) for n, fold in zip(["train", *wanted], folds, strict=True)}
    return {name: samples[name] for name in SAMPLES if name in samples}


def _check_fold_column(
    job: Job, train: Rows, labels: Ints | None, fewest: int, path: tuple[str, ...]
) -> None:
    if labels is None:
        return
    if (labels < 0).any():
        number = train.numbers[np.argmax(labels < 0)]
        raise job.origin.error(path, f"data row {number} has no fold. Give every training row one.")
    count = len(np.unique(labels))
    if not fewest <= count <= 100:
        raise job.origin.error(path, f"the column makes {count} folds. Use from 3 to 100.")
    for fold in folds_from_labels(labels, train.w, int(labels.max()) + 1):
        if not has_both_outcomes(train.weighted(fold.fitting_weights(train.w))):
            raise job.origin.error(
                path, "one fold holds every event or every non-event. Spread them over the folds."
            )


def _shared_clusters(groups: list[Ints]) -> int:
    return int((np.bincount(np.concatenate([np.unique(group) for group in groups])) > 1).sum())


def _usual_folds(spec: Spec) -> int:
    """An exposure's model is seldom used to predict, so its folds needn't cost as much."""
    return DEFAULT_FOLDS if spec.exposure is None else DEFAULT_FOLDS // 2


def split_rows(job: Job, dataset: Dataset) -> Split:
    spec, keys = job.spec, job.spec.validation
    name = dataset.outcome.name
    if not has_both_outcomes(dataset.rows):
        raise InputError(
            f"{dataset.account.source}, column {name!r}: the rows that can be used all have the "
            "same outcome. It needs both events and non-events."
        )
    holdouts = _samples(job, dataset.rows)
    scale = 1.0 if dataset.rows.counted else float(holdouts["train"].w.mean())
    if scale != 1:
        holdouts = {sample: rows.weighted(rows.w / scale) for sample, rows in holdouts.items()}
    train = holdouts.pop("train")
    # Only the lasso's folds divide matched sets among them, so one or two large sets will do.
    counted = train if "lasso" in spec.selection.all_methods else replace(train, sets=None)
    unit = "sets" if counted.sets is not None else "rows" if train.cluster is None else "clusters"
    if train.cluster is not None and train.sampling.groups < 3:
        raise job.origin.error(
            ("cluster",),
            f"{listing(dataset.cluster_names)} makes only {train.sampling.groups} training "
            "clusters, and it needs 3. If a survey numbers its units within strata, set strata.",
        )
    findings = [*rare_classes(dataset.account.source, name, train)] if train.classes else []
    if (rarer := counted.units.fewest) < 3:
        raise InputError(
            f"{dataset.account.source}, column {name!r}: only {rarer} training {unit} have the "
            "rarer outcome, too few to fit and validate a model. It needs at least 3 events and "
            "3 non-events."
        )
    for sample, rows in holdouts.items():
        if not len(rows) or (sample == "validation" and not has_both_outcomes(rows)):
            raise job.origin.error(
                ("validation",),
                f"the {sample} rows don't hold both events and non-events. Hold out more rows, "
                "or remove this key to cross-validate.",
            )
    _check_fold_column(job, train, train.roles.fold, 2, ("validation", "fold_column"))
    _check_fold_column(job, train, train.roles.lasso_fold, 3, ("selection", "lasso", "fold_column"))

    compared = spec.compare or spec.selection.changes_terms
    tuning = spec.threshold.value is None or spec.rebalancing.methods or compared
    needed = "test" not in holdouts or (tuning and "validation" not in holdouts)
    needed = needed and train.sets is None
    folds = []
    if needed or keys.given("folds", "fold_column"):
        asked, labels = keys.folds or _usual_folds(spec), train.roles.fold
        folds = make_folds(train, asked, labels, random_stream(spec.seed, "folds"))
        if labels is None and len(folds) < asked and spec.exposure is None:
            figures = {"asked": asked, "folds": len(folds)}
            findings.append(Finding("fewer_folds", "note", None, figures))
    if train.cluster is not None:
        others = [rows.cluster for rows in holdouts.values() if rows.cluster is not None]
        shared = _shared_clusters([train.cluster, *others])
        if folds and not shared:
            shared = _shared_clusters([train.cluster[fold.rows] for fold in folds])
        if shared:
            findings.append(Finding("cluster_split", "warning", None, {"clusters": shared}))
        groups, strata = train.sampling.groups, train.sampling.strata_count
        if groups < FEW_CLUSTERS if strata is None else groups - strata < FEW_DESIGN_DF:
            figures = {"clusters": groups, "strata": strata or 0}
            findings.append(Finding("few_clusters", "warning", None, figures))
    return Split(train, holdouts, folds, findings, scale * dataset.weight_scale)
