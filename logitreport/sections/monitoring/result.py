"""What `monitor` reports. Each field is a key of its `results.json`."""

from dataclasses import dataclass

from logitreport.data.outcome import Outcome
from logitreport.data.rows import Variable
from logitreport.errors import Finding, FindingCode
from logitreport.model.saved.record import HeldOut
from logitreport.sections.appendix.result import Run
from logitreport.sections.findings.checks import Check
from logitreport.sections.monitoring.drift import PeriodResult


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


@dataclass(frozen=True)
class MonitorResults:
    format: int
    data: NewData
    reference: Reference
    periods: dict[str, PeriodResult]
    findings: list[Finding]
    alarms: list[FindingCode]
    checks: list[Check]
    run: Run
