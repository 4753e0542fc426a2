"""`monitor`: a drift and performance report for a saved model."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from logitreport.data.formats.source import Source, read_table
from logitreport.data.periods import split_periods
from logitreport.document.words import Subject
from logitreport.errors import InputError
from logitreport.jobs.closing import Line, alarm_lines, failed_rules
from logitreport.jobs.report import Report
from logitreport.model.saved.record import FORMAT
from logitreport.model.saved.scoring import Model, Scorer
from logitreport.sections.appendix.result import this_run
from logitreport.sections.findings.checks import alarm_codes
from logitreport.sections.monitoring import alarms
from logitreport.sections.monitoring.drift import BANDS
from logitreport.sections.monitoring.new_rows import NewRows
from logitreport.sections.monitoring.page import SECTIONS
from logitreport.sections.monitoring.result import MonitorResults, NewData, Reference
from logitreport.sections.section import subject_of
from logitreport.spec.base import name_key
from logitreport.spec.data_keys import ReadKeys
from logitreport.spec.keys import Spec

DIRECTORY = Path("monitor-report")


@dataclass(repr=False, eq=False)
class Monitoring(Report):
    """How new rows differ from the training rows, and how the model does on them."""

    results: MonitorResults
    spec: Spec
    sections: list[str]
    theme: Path | None
    directory: Path

    kind = "logitreport monitor"
    layout = "monitor.html"
    parts = SECTIONS

    def subject(self) -> Subject:
        data = self.results.data
        return subject_of(self.results.reference.level, data.variables, data.outcome)

    def closing_lines(self) -> list[Line]:
        results, data = self.results, self.results.data
        judged = sum(period.outcomes_complete for period in results.periods.values())
        lines = [
            f"Scored {data.rows_scored:,} of {data.rows_read:,} rows. Outcomes are complete in "
            f"{judged} of {len(results.periods)} periods."
        ]
        if left_out := results.outcomes_left_out:
            lines.append(f"Rows of those periods that have no outcome are left out: {left_out:,}.")
        if data.rows_scored and not judged:
            lines.append(
                "If some rows never get one, name the complete periods with --mature-before."
            )
        alarmed = alarm_lines(results.findings) or [Line("No alarm.")]
        return [*map(Line, lines), *alarmed, *failed_rules(results.checks)]


def monitor_rows(
    model: Model,
    data: Source,
    period: str | None,
    mature_before: str | None,
    keys: ReadKeys,
    theme: Path | None,
) -> Monitoring:
    scorer = Scorer(model, keys)
    table = read_table(data, scorer.keys, scorer.needed)
    if (foreign := scorer.of_other_segments(table)).any():
        if foreign.all():
            raise InputError(f"{table.name} has no row of the segment that the model is for.")
        table = table.take(np.flatnonzero(~foreign))
    if (
        period is not None
        and scorer.spec.id is not None
        and name_key(period) == name_key(scorer.spec.id)
    ):
        raise InputError("--period names the id column. Name a column of dates or periods.")
    cells = scorer.cells(table)
    parts = split_periods(cells, period, mature_before)
    rows = NewRows(scorer, cells, scorer.score(table))
    with np.errstate(all="ignore"):
        periods = {part.name: rows.period(part, len(parts)) for part in parts}
        together = rows.together([part for part in parts if periods[part.name].outcomes_complete])
    scored = sum(result.rows_scored for result in periods.values())
    findings = alarms.find(model, periods, together, rows.scores.new_levels)
    results = MonitorResults(
        FORMAT,
        NewData(
            Path(table.file).name,
            table.sha256,
            len(table),
            scored,
            1 - scored / len(table),
            period,
            model.outcome,
            " / ".join(model.outcome.event),
            model.variables,
        ),
        Reference(
            model.held_out_sample,
            scorer.spec.model.level,
            model.threshold,
            BANDS,
            model.held_out,
            model.card.grade_floors if model.card else None,
        ),
        periods,
        together,
        {name: alarms.metric_limits(model, own, len(periods)) for name, own in periods.items()},
        findings,
        alarm_codes(findings),
        alarms.apply_checks(model, periods, findings),
        this_run(),
    )
    return Monitoring(results, scorer.spec, [], theme, DIRECTORY)
