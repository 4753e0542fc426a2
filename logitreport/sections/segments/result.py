"""What the index says of each segment. Each field is a key of its `results.json`."""

from dataclasses import dataclass, field
from typing import Literal

from logitreport.data.rows import Variable
from logitreport.errors import FindingCode
from logitreport.plain import PAGE_ONLY
from logitreport.sections.appendix.result import Run
from logitreport.sections.exposure.cells import stated
from logitreport.sections.exposure.result import Compared, Exposure
from logitreport.sections.exposure.risks import Contrast
from logitreport.sections.exposure.side_models import Ratio
from logitreport.sections.findings.checks import Check
from logitreport.spec.study_keys import FINAL_MODEL_NAME
from logitreport.stats.metrics.scored import Metric


@dataclass(frozen=True)
class ExposureEffects:
    column: str
    odds_ratios: dict[str, Ratio]  # of the final model, per the step in `compared`
    contrasts: dict[str, Contrast]
    compared: list[Compared]

    @classmethod
    def of(cls, exposure: Exposure) -> "ExposureEffects":
        final = exposure.models[FINAL_MODEL_NAME]
        ratios = {own.key: stated(final[own.key], own) for own in exposure.compared}
        of_levels = {} if exposure.kind == "number" else exposure.contrasts
        return cls(exposure.column, ratios, of_levels, exposure.compared)


@dataclass(frozen=True)
class Segment:
    folder: str
    status: Literal["ok", "check_failed", "failed"]
    exit_status: int
    message: str | None = None
    link: str | None = None
    rows_used: int | None = None
    events: float | None = None
    event_rate: float | None = None
    sample: str | None = None
    auc: Metric | None = None
    calibration_slope: Metric | None = None
    observed_expected: Metric | None = None  # of a given model
    odds_ratios: dict[str, Metric] | None = None
    exposure: ExposureEffects | None = None
    warnings: list[str] | None = None
    alarms: list[FindingCode] = field(default_factory=list)
    checks: list[Check] | None = None


@dataclass(frozen=True)
class Index:
    format: int
    by: str
    level: float
    segments: dict[str, Segment]
    per: dict[str, float]  # the step of each odds ratio
    data: dict[str, dict[str, Variable]] = field(metadata=PAGE_ONLY)  # for labels and units
    run: Run
