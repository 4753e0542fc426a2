"""What limits a validation, or the model that it validates."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from logitreport.document.numbers import is_known
from logitreport.errors import Finding
from logitreport.plain import count
from logitreport.sections.data.result import DATA, LEAKAGE_AUC, Data
from logitreport.sections.evaluation.result import SOUND_SLOPE, is_miscalibrated, surely_outside
from logitreport.sections.external.calibration import Calibration, RiskGroup
from logitreport.sections.external.novelty import Novelty
from logitreport.sections.external.study import ExternalStudy
from logitreport.sections.study.performance import Performance
from logitreport.stats.metrics.scored import Metric

FEWEST_EVENTS = 100  # and non-events: Collins, Ogundimu and Altman, Stat Med 2016;35:214
MANY_ROWS = 0.05  # a share, from which a finding is a warning
OF_A_FIT = ("coded_category", "fewer_folds")


def _severity(share: float) -> Literal["warning", "note"]:
    return "warning" if share > MANY_ROWS else "note"


def of_the_rows(study: ExternalStudy, data: Data) -> Iterator[Finding]:
    found = (*study.dataset.findings, *study.split.findings, *DATA.findings(study, data))
    account, omitted = data.account, [*OF_A_FIT]
    eligible = account.rows_read - account.rows_filtered
    if study.given.drops_scorable and (share := account.rows_missing / eligible) > MANY_ROWS:
        lost = {"rows": account.rows_missing, "share": share, "dropped_rate": None}
        yield Finding("rows_dropped", "warning", None, lost | {"without_outcome": 0})
        omitted.append("rows_dropped")  # the dataset's own knows only of the rows that were scored
    yield from (finding for finding in found if finding.code not in omitted)
    if min(data.events, data.n - data.events) < FEWEST_EVENTS:
        figures = {"events": data.events, "non_events": data.n - data.events}
        yield Finding("few_events", "warning", None, figures | {"needed": FEWEST_EVENTS})
    if rows := study.given.unscored_rows:
        share = rows / eligible
        figures = {"rows": rows, "share": share}
        yield Finding("unscored_rows", _severity(share), None, figures)


def of_novelty(novelty: dict[str, Novelty]) -> Iterator[Finding]:
    """The worst first, since page one describes only a few."""
    gaps = {n: own.missing_share - own.missing_share_before for n, own in novelty.items()}
    for name, own in sorted(novelty.items(), key=lambda item: -gaps[item[0]]):
        if own.more_missing:
            shares = {"share": own.missing_share, "before": own.missing_share_before}
            yield Finding("more_missing", _severity(gaps[name]), name, shares)
    for name, own in sorted(novelty.items(), key=lambda item: -item[1].beyond_share):
        if own.beyond_chance:
            figures = {"share": own.beyond_share, "low": own.low, "high": own.high}
            yield Finding("beyond_training", _severity(own.beyond_share), name, figures)


def of_the_predictions(study: ExternalStudy, metrics: dict[str, Metric]) -> Iterator[Finding]:
    auc, scored = metrics["auc"], study.predictions.final
    if not auc.low > 0.5:
        figures = {"auc": auc.value, "low": auc.low, "high": auc.high}
        yield Finding("no_signal", "warning", None, figures)
    if study.keys.score and auc.value > LEAKAGE_AUC:
        yield Finding("leakage", "warning", study.keys.score, {"auc": auc.value})
    if study.ranks_only:
        yield Finding("ranks_only", "note", study.keys.score)
        return
    if study.keys.score and (certain := np.isin(scored.p, (0, 1))).any():
        rows = count(scored.sampling.observations[certain].sum())
        yield Finding("certain_risks", "warning", study.keys.score, {"rows": rows})
    if study.spec.threshold.value is None:
        yield Finding("tuned_threshold", "note")


def of_calibration(
    study: ExternalStudy,
    metrics: dict[str, Metric],
    calibration: Calibration,
    groups: list[RiskGroup],
    subgroups: dict[str, dict[str, Performance]],
) -> Iterator[Finding]:
    if calibration.verdict == "off":
        slope, intercept = metrics["calibration_slope"], metrics["calibration_intercept"]
        bent = surely_outside(slope, SOUND_SLOPE, 1, study.level)
        gap = calibration.observed - calibration.predicted
        figures = {"kind": "slope" if bent else "intercept", "classes": None, "slope": slope.value}
        shift = intercept.value if is_known(intercept.value) else np.copysign(np.inf, gap)
        yield Finding("miscalibration", "warning", None, figures | {"intercept": shift})
        return
    if off := [group for group in groups if group.clearly_off]:
        worst = max(off, key=lambda group: abs(group.observed - group.predicted))
        gaps = {"predicted": worst.predicted, "observed": worst.observed}
        yield Finding("uneven_calibration", "warning", None, gaps)
    among = sum(map(len, subgroups.values()))
    for name, own in subgroups.items():
        if levels := [k for k, x in own.items() if is_miscalibrated(x.metrics, study.level, among)]:
            yield Finding("subgroup_calibration", "warning", name, {"levels": levels})
