"""What limits a validation, or the model that it validates."""

from collections.abc import Iterator

import numpy as np

from logitreport.document.numbers import is_known
from logitreport.errors import Finding
from logitreport.plain import count
from logitreport.sections.data.result import DATA, LEAKAGE_AUC, Data
from logitreport.sections.evaluation.result import SOUND_SLOPE, is_miscalibrated, surely_outside
from logitreport.sections.external.calibration import Calibration, RiskGroup
from logitreport.sections.external.study import ExternalStudy
from logitreport.sections.study.performance import Performance
from logitreport.stats.metrics.scored import Metric

FEWEST_EVENTS = 100  # and non-events: Collins, Ogundimu and Altman, Stat Med 2016;35:214
MANY_UNSCORED = 0.05
OF_A_FIT = ("coded_category", "fewer_folds")


def of_the_rows(study: ExternalStudy, data: Data) -> Iterator[Finding]:
    found = (*study.dataset.findings, *study.split.findings, *DATA.findings(study, data))
    yield from (finding for finding in found if finding.code not in OF_A_FIT)
    if min(data.events, data.n - data.events) < FEWEST_EVENTS:
        figures = {"events": data.events, "non_events": data.n - data.events}
        yield Finding("few_events", "warning", None, figures | {"needed": FEWEST_EVENTS})
    if rows := study.given.unscored_rows:
        share = rows / (data.account.rows_read - data.account.rows_filtered)
        figures = {"rows": rows, "share": share}
        yield Finding(
            "unscored_rows", "warning" if share > MANY_UNSCORED else "note", None, figures
        )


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
