"""The methods that a first spec lists: as many as suit its table's shape, and stay quick."""

from functools import reduce
from typing import Any

import numpy as np

from logitreport.data.rows import is_missing
from logitreport.model.fitting import QUICK_PROFILE_WORK, ROUGH_PROFILE
from logitreport.model.imputation.imputer import usual_count
from logitreport.model.preparation import Prepared
from logitreport.spec.conflicts import design_conflicts
from logitreport.spec.dump import comment, dump, flow
from logitreport.spec.keys import Spec
from logitreport.stats.fitting.leverage import dense_leverage_work

RARE = 0.2  # of the rows
REBALANCERS = ["weights", "oversample", "undersample", "smote", "rose"]
# Past these, each method would slow the run. Cells are rows × terms, and work is rows × columns².
RIVALLED_CELLS = 250_000
SMOOTHED_CELLS, FEWEST_COSTED_ROWS = 600_000, 2000  # each term has a cost however few the rows
MOST_STEPWISE_WORK = 4e10  # times the terms
MOST_REBALANCED_WORK, MOST_THIN_WORK = 1.5e8, 3e7
MANY_COLUMNS, MANY_TERMS, MOST_TERMS = 100, 50, 500
ROWS_A_COLUMN = 1000  # with so many most terms stay, so the search is shorter from the full model


def incomplete_share(prepared: Prepared) -> float:
    """Of the rows: those that lack a predictor."""
    gaps = map(is_missing, prepared.dataset.rows.columns.values())
    return float(np.mean(reduce(np.logical_or, gaps, np.zeros(1, dtype=bool))))


def needs_the_smooth_model(spec: Spec, prepared: Prepared) -> bool:
    """Whether there are far too many columns for the rows, and the other keys allow it."""
    is_chosen = spec.for_prediction or "estimator" in spec.model.model_fields_set
    is_wide = prepared.width >= prepared.dataset.rows.total or len(prepared.terms) > MOST_TERMS
    if is_chosen or spec.predictors is not None or not (is_wide or _is_large_and_thin(prepared)):
        return False
    model = spec.model.model_copy(update={"estimator": "smooth"})
    return not any(design_conflicts(spec.model_copy(update={"model": model})))


def _is_large_and_thin(prepared: Prepared) -> bool:
    """Its outcomes are then separated completely, where Firth's fit is slow and says little."""
    rows, terms, width = prepared.dataset.rows, len(prepared.terms), prepared.width
    is_large = terms > MANY_TERMS and width > MANY_COLUMNS and len(rows) * width**2 > MOST_THIN_WORK
    rarer = rows.rarer(rows.by_class(rows.sampling.observations))
    return is_large and bool(rarer < max(2 * terms, width))


def _could_be_slow_to_profile(spec: Spec, prepared: Prepared) -> bool:
    rows, width = prepared.dataset.rows, prepared.width + 1
    profiled = not (spec.for_prediction or rows.sampling.robust or spec.missing.kind == "multiple")
    work = max(ROUGH_PROFILE) * dense_leverage_work(len(rows), width) * width
    return profiled and work > QUICK_PROFILE_WORK


def _is_crowded(prepared: Prepared) -> bool:
    return prepared.width >= prepared.dataset.rows.total / 2


def _compared_methods(prepared: Prepared) -> list[str]:
    share, classes = incomplete_share(prepared), prepared.dataset.outcome.classes
    rows = prepared.dataset.rows.total * (1 + share * usual_count(share))  # they are stacked
    columns = prepared.width * (len(classes) - 1 if classes and not classes.ordered else 1)
    if rows * columns > (5e5 if classes else 5e6) or columns > (80 if classes else 100):
        if len(prepared.dataset.rows) > ROWS_A_COLUMN * columns:
            return ["backward_bic"]
        slow = rows * columns**2 * len(prepared.terms) > MOST_STEPWISE_WORK
        return [] if slow else ["forward_bic"]
    if len(prepared.terms) <= (8 if classes else 16) and rows * columns < 1e6:
        return ["best_subset_bic", "forward_aic", "backward_aic", "lasso"]
    return ["forward_aic", "forward_bic", "lasso"]


def _selection_lines(spec: Spec, prepared: Prepared) -> list[str]:
    if _is_crowded(prepared) and (spec.exposure is None or spec.predictors is None):
        reason = "There are too many columns for these rows to fit them all."
        selection: dict[str, Any] = {"methods": ["lasso"], "use": "lasso"}
        selection |= {"lasso": {"folds": 5}} if prepared.width > MANY_COLUMNS else {}
    elif spec.exposure is not None:
        return []
    elif methods := _compared_methods(prepared):
        reason = "The methods are compared, and no term is removed unless `use` names one."
        selection = {"methods": methods, "use": "full"}
    else:
        reason = "Selection is slow on so many columns. To compare it, uncomment:"
        return ["", comment(reason), "# selection: {methods: [forward_bic], use: full}"]
    return ["", comment(reason), "selection:", dump(selection, "  ")]


def _rare_outcome_lines(keys: dict[str, Any], spec: Spec, prepared: Prepared) -> list[str]:
    rows = prepared.dataset.rows
    rarer = float(rows.by_class(rows.w).min()) / rows.total
    if rarer >= RARE * 2 / rows.class_count or rows.sets is not None or spec.scorecard is not None:
        return []
    reason = f"The rarer outcome is {rarer:.1%} of rows, so 0.5 would seldom predict it."
    if rows.classes:
        reason = f"The rarest class is {rarer:.1%} of rows, so it would seldom be predicted."
    rare: dict[str, object] = {} if rows.classes else {"threshold": "youden"}
    hints = []
    if not spec.for_prediction:
        large = len(rows) * prepared.width * (rows.class_count - 1) ** 2 > 3e5
        rebalancing = {"methods": REBALANCERS[:3:2] if large else REBALANCERS}
        if prepared.width > MANY_COLUMNS and len(rows) * prepared.width**2 > MOST_REBALANCED_WORK:
            hints = [f"# rebalancing: {flow(rebalancing)}  # slow on so many columns"]
        else:
            rare["rebalancing"] = rebalancing
    lines = [f"{key}: {flow(value)}" for key, value in rare.items() if key not in keys]
    return ["", comment(reason), *lines, *hints]


def method_lines(keys: dict[str, Any], spec: Spec, prepared: Prepared) -> list[str]:
    """For the keys that `keys` lacks."""
    rows, lines = prepared.dataset.rows, []
    if "model" not in keys and _could_be_slow_to_profile(spec, prepared):
        reason = "If so large a model needs Firth's penalty, Wald's intervals may stand in."
        lines += ["", comment(reason), dump({"model": {"intervals": "auto"}})]
    if "selection" not in keys and "weights" not in keys and not spec.for_prediction:
        lines += _selection_lines(spec, prepared)
    if spec.exposure is not None:
        return lines
    cells = max(len(rows), FEWEST_COSTED_ROWS) * len(prepared.terms)
    if spec.model.is_smooth and cells >= SMOOTHED_CELLS and "validation" not in keys:
        reason = "So large a model is slow to refit, so it has half the usual folds."
        lines += ["", comment(reason), dump({"validation": {"folds": 5}})]
    quick = len(rows) * len(prepared.terms) <= RIVALLED_CELLS and prepared.width <= MANY_COLUMNS
    if quick and not (spec.for_prediction or rows.classes or spec.sets or "compare" in keys):
        lines += ["", comment("Would curves and shrinkage predict better?")]
        lines.append(dump({"compare": {"smooth": {"estimator": "smooth"}}}))
    return lines + _rare_outcome_lines(keys, spec, prepared)
