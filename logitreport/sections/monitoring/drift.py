"""What is measured in each period. `new_rows` measures it."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from logitreport.sections.monitoring.grades import GradeRate
from logitreport.sections.monitoring.shifts import Shift
from logitreport.sections.study.performance import Performance

Unusable = Literal["missing", "new", "outside"]

BANDS = (0.10, 0.25)
# Shared among all the predictors and periods of one report.
FALSE_ALARMS = 0.01


@dataclass(frozen=True)
class Moved:
    """The group of values whose share changed most."""

    kind: Literal["level", "range"] | Unusable
    before: float
    now: float
    level: str | None = None
    above: float | None = None  # a range's ends, where it has them
    up_to: float | None = None


@dataclass(frozen=True)
class Drift:
    psi: float = np.nan
    chance_limit: float = np.nan
    band: Literal["stable", "moderate", "large"] = "stable"
    alarm: bool = False
    missing_rate: float = np.nan
    missing_rate_in_training: float = np.nan
    new_rate: float = np.nan
    outside_rate: float = np.nan  # numbers too far from training's to score
    outside_value: float | None = None  # the commonest of them
    outside_codes: int = 0  # how many of them look like codes
    mean: float = np.nan
    mean_in_training: float | None = None
    moved: Moved | None = None


@dataclass(frozen=True)
class MeanScore:
    """In a card's points, or else the risk. The limits are those of chance."""

    value: float
    in_training: float
    lower_limit: float
    upper_limit: float


@dataclass(frozen=True)
class PeriodResult:
    rows: int
    rows_scored: int
    unscored: float
    mean_risk: float
    predicted_events: float
    outcomes_complete: bool
    score: Drift
    predictors: dict[str, Drift]
    performance: Performance | None
    mean_probabilities: dict[str, float] | None = None  # of each class
    outcomes_missing: int = 0  # rows
    mean_score: MeanScore | None = None
    shifts: dict[str, Shift] = field(default_factory=dict)
    grades: list[GradeRate] | None = None  # without a card, risk groups
    all_grades: GradeRate | None = None
