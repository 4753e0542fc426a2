"""What changed since an earlier run."""

from collections.abc import Iterator
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import PositiveFloat, TypeAdapter, ValidationError

from logitreport.data.cells.levels import match_level
from logitreport.data.outcome import Outcome
from logitreport.errors import Finding, InputError
from logitreport.model.saved.loading import read_versioned
from logitreport.model.saved.record import FORMAT
from logitreport.model.terms.encoding import INTERCEPT
from logitreport.sections.data.result import DATA, Data
from logitreport.sections.evaluation.result import headline_metrics
from logitreport.sections.model.result import FINAL_MODEL, FinalModel
from logitreport.sections.part import Part
from logitreport.sections.study.study import Study

CLEAR_Z = 2.0
METRICS = (
    "auc",
    "brier",
    "calibration_intercept",
    "calibration_slope",
    "sensitivity",
    "specificity",
)
CLASS_METRICS = ("auc", "brier", "accuracy", "macro_f1")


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
    sample_before: str | None
    performance: dict[str, Change]


@dataclass(frozen=True)
class _Interval:
    value: float | None = None
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class _Coefficient:
    odds_ratio: float | None = None
    or_low: float | None = None
    or_high: float | None = None
    z: float | None = None
    per: PositiveFloat = 1.0


@dataclass(frozen=True)
class Earlier:
    """What is needed from an earlier `results.json`."""

    sha256: str
    outcome: Outcome
    rows_used: int
    events: int | float | None
    event_rate: float | None
    terms: list[str]
    coefficients: dict[str, _Coefficient]
    sample: str | None
    metrics: dict[str, _Interval]
    rejected_as_reversed: bool


def _parse(stored: dict[str, Any]) -> Earlier:
    sample = stored["headline"] and stored["headline"]["sample"]  # matched sets have none
    failed = [check for check in stored["checks"] if not check["passed"]]
    reversals = [f for f in stored["findings"] if f["code"] == "outcome_reversed"]
    names = CLASS_METRICS if stored["data"].get("classes") else METRICS
    own = {
        "sample": sample,
        "metrics": {name: stored["evaluation"][sample][name] for name in names if sample},
        "rejected_as_reversed": bool(failed) and any(f["kind"] == "coding" for f in reversals),
    }
    return TypeAdapter(Earlier).validate_python(stored["data"] | stored["model"] | own)


def _earlier_results(study: Study) -> Earlier | None:
    """The first run of a nightly job has none, which is noted rather than refused."""
    if study.spec.previous is None:
        return None
    path: Path = study.job.origin.path(study.spec.previous)
    path = path if path.suffix == ".json" else path / "results.json"
    if not path.exists():
        return None
    try:
        return _parse(read_versioned(path, "results.json", FORMAT))
    except (LookupError, TypeError, ValidationError):
        raise InputError(
            f"previous: {path} is not the whole results.json of a run. Check the path."
        ) from None


def _change(before: _Interval, now: float, power: float = 1) -> Change:
    with np.errstate(all="ignore"):
        value, low, high = np.array(astuple(before), dtype=float) ** power
    return Change(float(value), now, bool(now < low or now > high))


def _same_values(before: tuple[str, ...], now: tuple[str, ...]) -> bool:
    """As `yes`, `True` and `1` are."""
    return len(before) == len(now) and all(match_level(v, now) is not None for v in before)


def _same_question(before: Outcome, now: Outcome) -> bool:
    """Classes may come and go, so long as the reference or the order stays."""
    if before.classes is None or now.classes is None:
        return _same_values(before.event, now.event)
    shared = [
        [name for name in a.names if name in b.names] for a, b in ((before, now), (now, before))
    ]
    if before.classes.ordered and now.classes.ordered:
        return shared[0] == shared[1]
    return before.classes.ordered == now.classes.ordered and before.names[0] == now.names[0]


def _coding_looks_reversed(earlier: Earlier, rows: Data, fitted: FinalModel) -> bool:
    """Whether events and non-events have changed places in the data, under the same name."""
    assert earlier.event_rate is not None
    pairs = [
        (before.z or 0.0, fitted.coefficients[name].z)
        for name, before in earlier.coefficients.items()
        if name in fitted.coefficients and name != INTERCEPT
    ]
    clear = [then * now for then, now in pairs if abs(then) > CLEAR_Z and abs(now) > CLEAR_Z]
    against, along = (sum(abs(p) for p in clear if p * side > 0) for side in (-1, 1))
    rate, before = rows.event_rate, earlier.event_rate
    error = np.sqrt(0.25 / rows.n + 0.25 / earlier.rows_used)
    as_before, mirrored = abs(rate - before) / error, abs(rate - (1 - before)) / error
    if against or along:
        return bool(against > 3 * along and mirrored < as_before + CLEAR_Z)
    return bool(as_before > 3 * CLEAR_Z and as_before > 3 * mirrored)


def compute(study: Study) -> Changes | None:
    earlier = EARLIER.of(study)
    if earlier is None:
        return None
    rows, fitted = DATA.of(study), FINAL_MODEL.of(study)
    metrics = headline_metrics(study)
    ratios = {}
    names = dict.fromkeys([*fitted.coefficients, *earlier.coefficients])
    for name in (name for name in names if name != INTERCEPT):
        before, now = earlier.coefficients.get(name, _Coefficient()), fitted.coefficients.get(name)
        ratios[name] = _change(
            _Interval(before.odds_ratio, before.or_low, before.or_high),
            now.odds_ratio if now else np.nan,
            now.per / before.per if now else 1.0,
        )
    same_event = _same_question(earlier.outcome, rows.outcome)
    return Changes(
        same_data=earlier.sha256 == rows.account.sha256,
        same_event=same_event,
        rows_used=Change(earlier.rows_used, rows.account.rows_used),
        events=Change(earlier.events, rows.events),
        terms_added=[term for term in fitted.terms if term not in earlier.terms],
        terms_removed=[term for term in earlier.terms if term not in fitted.terms],
        odds_ratios=ratios,
        sample_before=earlier.sample,
        performance={
            name: _change(earlier.metrics[name], metrics[name].value)
            for name in earlier.metrics
            if name in metrics
        },
    )


def findings(study: Study, changes: Changes | None) -> Iterator[Finding]:
    if (earlier := EARLIER.of(study)) is None or changes is None:
        yield Finding("earlier_results_missing", "note")
        return
    rows, rejected = DATA.of(study), earlier.rejected_as_reversed
    rates = {"rate_before": earlier.event_rate, "rate": rows.event_rate}
    if not changes.same_event:
        event = earlier.outcome.described
        yield Finding(
            "outcome_reversed",
            "warning",
            None,
            {"kind": "event", "event_before": event, "event": rows.outcome.described, **rates},
        )
    # After a run that was rejected for it, the model in use is still coded the other way.
    elif (
        earlier.event_rate
        and _coding_looks_reversed(earlier, rows, FINAL_MODEL.of(study)) != rejected
    ):
        rates["rate_before"] = 1 - earlier.event_rate if rejected else earlier.event_rate
        yield Finding("outcome_reversed", "warning", None, {"kind": "coding", **rates})


EARLIER = Part(_earlier_results)
CHANGES = Part(compute, findings, applies=lambda study: study.spec.previous is not None)
