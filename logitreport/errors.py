"""The exceptions that users see, and findings."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, Literal

FindingCode = Literal[
    "aliased", "all_columns_adjusted", "beyond_training", "certain_risks", "cluster_split",
    "coded_category", "collinearity", "constant_in_sets", "curvature", "drift",
    "earlier_results_missing", "exposure_curve", "extreme_value", "few_clusters", "few_events",
    "fewer_folds", "imputed", "inexact_search", "influence", "leakage", "learned_bins", "left_out",
    "link", "lonely_strata", "matched_sets", "miscalibration", "missing_by_design", "more_missing",
    "multiple_imputation", "new_levels", "newly_missing", "no_signal", "not_converged",
    "offset_alone", "one_bin", "out_of_range", "outcome_reversed", "overlooked_class",
    "performance_drop", "poor_fit", "poor_overlap", "proportional_odds", "protected_characteristic",
    "ranks_only", "rare_class", "repeated_id", "rows_dropped", "selection", "separation",
    "small_sample", "smooth_is_better", "sparse_exposure", "sparse_reference",
    "subgroup_calibration", "survey_design", "suspect_code", "threshold", "tuned_threshold",
    "uneven_calibration", "unexpected_rate", "unmatched_rows", "unscored", "unscored_rows",
    "unseen_level", "wald_intervals", "wrong_sign",
]  # fmt: skip


class LogitReportError(Exception):
    """Base of the errors whose message is written for the user."""

    exit_status = 1


class MachineError(LogitReportError):
    """The machine failed: a disk, a database, a missing library."""


class InputError(LogitReportError):
    """The spec or the data is wrong. `problems` lists everything found."""

    exit_status = 2

    def __init__(self, *problems: str) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        if len(self.problems) == 1:
            return self.problems[0]
        return "\n".join([f"{len(self.problems)} problems:", *(f"- {p}" for p in self.problems)])


class Problems:
    """Gathers input errors so that the user hears of them all at once."""

    def __init__(self) -> None:
        self.found: list[str] = []

    def add(self, error: InputError) -> None:
        self.found += [problem for problem in error.problems if problem not in self.found]

    @contextmanager
    def collect(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            self.add(error)

    def raise_any(self) -> None:
        if self.found:
            raise InputError(*self.found)


@dataclass(frozen=True)
class Finding:
    """Something that the reader should know. Templates put it into words."""

    code: FindingCode
    severity: Literal["warning", "note"]
    term: str | None = None
    figures: dict[str, Any] = field(default_factory=dict, metadata={"inline": True})


def shown(value: object) -> str:
    """A user's value, quoted and kept short, for a message."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def listing(values: Iterable[object], most: int = 12) -> str:
    quoted = [shown(value) for value in values]
    more = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + more


def suggestion(wrong: str, choices: Iterable[str]) -> str:
    """The nearest choice if one is near, else the choices."""
    by_folded = {choice.casefold(): choice for choice in choices}
    near = difflib.get_close_matches(wrong.casefold()[:200], by_folded, n=1)
    if near:
        return f"Did you mean {shown(by_folded[near[0]])}?"
    return f"Choose from {listing(by_folded.values(), 20)}."
