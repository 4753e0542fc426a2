"""What changed since an earlier run."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from logitreport.errors import InputError
from logitreport.model.saved import read_versioned
from logitreport.sections import data, evaluation, model
from logitreport.sections.study import Study, once

RESULTS_FORMAT = 1
METRICS = (
    "auc",
    "brier",
    "calibration_intercept",
    "calibration_slope",
    "sensitivity",
    "specificity",
)


@dataclass(frozen=True)
class Change:
    before: float | None
    now: float | None
    outside_interval: bool = False  # the earlier one


@dataclass(frozen=True)
class Changes:
    same_data: bool
    same_event: bool
    rows_used: Change
    events: Change
    terms_added: list[str]
    terms_removed: list[str]
    odds_ratios: dict[str, Change]
    sample_before: str
    performance: dict[str, Change]


@once
def earlier_results(study: Study) -> dict[str, Any] | None:
    """The first run of a nightly job has none, which is noted rather than refused."""
    if study.spec.previous is None:
        return None
    path: Path = study.job.origin.path(study.spec.previous)
    path = path if path.suffix == ".json" else path / "results.json"
    if not path.exists():
        study.note("earlier_results_missing", "note")
        return None
    stored = read_versioned(path, "results.json", RESULTS_FORMAT)
    if not {"data", "model", "evaluation", "headline"} <= stored.keys():
        raise InputError(f"previous: {path} is not the results.json of a run. Check the path.")
    return stored


def _change(
    before: dict[str, Any], now: float, keys: tuple[str, str, str], power: float = 1
) -> Change:
    with np.errstate(all="ignore"):
        value, low, high = np.array([before.get(key) for key in keys], dtype=float) ** power
    return Change(float(value), now, bool(now < low or now > high))


def compute(study: Study) -> Changes | None:
    earlier = earlier_results(study)
    if earlier is None:
        return None
    rows, fitted = data.compute(study), model.compute(study)
    metrics = evaluation.compute(study)[study.headline].metrics
    sample, old = earlier["headline"]["sample"], earlier["model"]
    ratios = {}
    for name in list(dict.fromkeys([*fitted.coefficients, *old["coefficients"]]))[1:]:
        before, now = old["coefficients"].get(name, {}), fitted.coefficients.get(name)
        power = now.per / before.get("per", now.per) if now else 1.0
        ratio = now.odds_ratio if now else np.nan
        ratios[name] = _change(before, ratio, ("odds_ratio", "or_low", "or_high"), power)
    return Changes(
        same_data=earlier["data"]["sha256"] == rows.account.sha256,
        same_event=earlier["data"]["event"] == rows.event,
        rows_used=Change(earlier["data"]["rows_used"], rows.account.rows_used),
        events=Change(earlier["data"]["events"], rows.events),
        terms_added=[term for term in fitted.terms if term not in old["terms"]],
        terms_removed=[term for term in old["terms"] if term not in fitted.terms],
        odds_ratios=ratios,
        sample_before=sample,
        performance={
            name: _change(
                earlier["evaluation"][sample][name], metrics[name].value, ("value", "low", "high")
            )
            for name in METRICS
        },
    )
