"""Findings on what the rows can say about an exposure."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from logitreport.errors import Finding
from logitreport.model.fitting import fit_design
from logitreport.model.terms.derived import Groups
from logitreport.model.terms.encoding import Design
from logitreport.sections.exposure.side_models import (
    class_sizes,
    final_covariates,
    request_of,
)
from logitreport.sections.study.study import Study
from logitreport.stats.arrays import Bools, weighted_mean

FEW_OUTCOMES = 5
# A row has no counterpart when its odds of a level are this many times the usual, or as far below.
LOPSIDED, MOST_LOPSIDED = 50.0, 0.1
MOST_LEVELS_CHECKED = 6


def sparse_levels(study: Study, arms: Groups) -> Iterator[Finding]:
    sizes = class_sizes(study, arms)
    each = zip(arms.names, sizes.sum(axis=1), study.dataset.rows.rarer(sizes), strict=False)
    if thin := [name for name, present, rarer in each if present and rarer < FEW_OUTCOMES]:
        figures = {"levels": thin, "fewest": FEW_OUTCOMES}
        yield Finding("sparse_exposure", "warning", arms.variables[0], figures)


def _lopsided_share(design: Design, is_level: Bools, is_either: Bools) -> float:
    """By the propensity score of one level against the reference."""
    w = design.rows.w * is_either
    rows = replace(design.rows, y=is_level * 1.0, w=w, offset=None, classes=None)
    log_odds = fit_design(replace(design, rows=rows), "ml").own_log_odds
    usual = np.log(rows.events / (rows.total - rows.events))
    return weighted_mean(abs(log_odds - usual) > np.log(LOPSIDED), rows.w)


def poor_overlap(study: Study, arms: Groups, reference: str) -> Iterator[Finding]:
    name, covariates = arms.variables[0], final_covariates(study)
    needless = request_of(study).randomised or not study.predicts or not covariates
    if needless or len(arms.names) > MOST_LEVELS_CHECKED:
        return
    design = study.fit.final.design.restricted(covariates)
    index, base = arms.group_of(design.rows.columns[name]), arms.names.index(reference)
    shares = {
        level: _lopsided_share(design, index == k, (index == k) | (index == base))
        for k, level in enumerate(arms.names)
        if k != base and k in index
    }
    worst = max(shares, key=shares.__getitem__)
    if shares[worst] > MOST_LOPSIDED:
        figures = {"level": worst, "reference": reference, "share": shares[worst]}
        yield Finding("poor_overlap", "warning", name, figures)
