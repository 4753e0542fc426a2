"""What `monitor` reports. Each field is a key of its `results.json`."""

from dataclasses import dataclass

from logitreport.data.outcome import Outcome
from logitreport.data.rows import Variable
from logitreport.errors import Finding, FindingCode
from logitreport.model.saved.record import HeldOut
from logitreport.sections.appendix.result import Run
from logitreport.sections.findings.checks import Check
from logitreport.sections.monitoring.drift import PeriodResult
from logitreport.sections.monitoring.grades import GradeRate


@dataclass(frozen=True)
class NewData:
    source: str
    sha256: str
    rows_read: int
    rows_scored: int
    unscored: float
    period: str | None
    outcome: Outcome
    event: str
    variables: dict[str, Variable]


@dataclass(frozen=True)
class Reference:
    sample: str
    level: float
    threshold: float | None
    bands: tuple[float, float]
    held_out: dict[str, HeldOut]
    grade_floors: tuple[int, ...] | None  # of a scorecard


@dataclass(frozen=True)
class MonitorResults:
    format: int
    data: NewData
    reference: Reference
    periods: dict[str, PeriodResult]
    together: list[GradeRate]  # over the complete periods, if there are several; all rows last
    limits: dict[str, dict[str, tuple[float, float]]]  # of each metric's alarm, by period
    findings: list[Finding]
    alarms: list[FindingCode]
    checks: list[Check]
    run: Run

    @property
    def outcomes_left_out(self) -> int:
        """Rows without an outcome, in the periods that are judged."""
        return sum(own.outcomes_missing for own in self.periods.values() if own.outcomes_complete)
