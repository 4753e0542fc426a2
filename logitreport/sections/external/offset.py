"""An offset with no terms beside it is an existing model whose intercept has been refitted."""

from collections.abc import Callable, Iterator

import numpy as np

from logitreport.errors import Finding
from logitreport.model.terms.encoding import INTERCEPT
from logitreport.sections.study.study import Study
from logitreport.stats.arrays import weighted_mean
from logitreport.stats.metrics.scored import Metric, Scored, calibration_metrics


def offset_alone(study: Study, is_far: Callable[[Metric], bool]) -> Iterator[Finding]:
    """How far the intercept moved, which the fitted model's own calibration can't show."""
    rows = study.train
    if rows.offset is None or study.classes or study.fit.final.blocks:
        return
    scored = Scored(rows.y, rows.offset, rows.scoring)
    figures = {
        "shift": study.fit.final.equation()[INTERCEPT],
        "predicted": weighted_mean(scored.p, scored.w),
        "observed": weighted_mean(scored.y, scored.w),
    }
    shift = calibration_metrics(scored, study.level)["calibration_intercept"]
    far = is_far(shift) or np.isnan(shift.value)
    yield Finding("offset_alone", "warning" if far else "note", study.spec.offset, figures)
