"""`given`: a report on a model that exists already, which is never refitted."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from logitreport.data.table import Table
from logitreport.data.typed_columns import TableSource
from logitreport.document.words import Subject
from logitreport.errors import Finding, FindingCode, InputError, listing
from logitreport.jobs.advice.remedies import Advice, advise
from logitreport.jobs.advice.suggestion import Suggestion
from logitreport.jobs.analysis import Analysis, chosen_sections, output_directory, theme_folder
from logitreport.jobs.closing import Line, warned_of
from logitreport.model.given.equation import with_terms
from logitreport.model.saved.record import MODEL_FILE
from logitreport.model.saved.scoring import Model
from logitreport.render.press import Press
from logitreport.sections.appendix.result import private_names
from logitreport.sections.external.export import given_model
from logitreport.sections.external.page import VALIDATION_SECTIONS, validation_subject
from logitreport.sections.external.result import ValidationResults, compute_validation
from logitreport.sections.external.study import ExternalStudy
from logitreport.sections.report import SECTIONS
from logitreport.sections.section import Section
from logitreport.sections.table_one.result import check_groups
from logitreport.spec.load import Job

OWN_SECTIONS = ("summary", "data", "evaluation", "appendix")
NO_RISKS = "A score that only ranks gives no probability, so no model.json is written."
# An analysis's advice holds for these findings too. That for the others is about its fit.
SHARED_ADVICE = (
    "extreme_value", "matched_sets", "repeated_id", "suspect_code", "survey_design",
)  # fmt: skip
ADVICE: dict[FindingCode, str] = {
    "beyond_training": "Check those predictors' units and coding. To validate within the "
    "training range alone, keep its rows with data.where.",
    "more_missing": "Check how those columns were extracted. To validate on complete rows alone, "
    "add missing: drop.",
    "miscalibration": "Check that the predictors have the model's units and coding. If they do, "
    "see the updating table before using the risks.",
    "no_signal": "Check that the event, and the predictors' units and coding, are the model's.",
    "ranks_only": "If the score is a percentage, divide it by 100. If it is in log-odds, write "
    "given: {intercept: 0, coefficients: {COLUMN: 1}}.",
    "unscored_rows": "See why rows were not scored. Map other spellings with recode, and widen "
    "a number's range with score_range.",
}


@dataclass(repr=False, eq=False)
class Validation(Analysis):
    """How a given model does on this table. It is saved, checked and segmented as a fit is."""

    results: ValidationResults  # type: ignore[assignment]
    source: Path | None = None  # of a saved model

    layout = "validation.html"
    parts = VALIDATION_SECTIONS  # type: ignore[assignment]

    @property
    def model(self) -> Model:
        if self.saved is None:
            raise InputError(NO_RISKS)
        return self.saved

    def subject(self) -> Subject:
        return validation_subject(self.results, self.spec.model.level)

    def shown(self) -> Sequence[Section[Any]]:
        return self.parts

    def closing_lines(self) -> list[Line]:
        data, auc, risks = self.results.data, self.results.metrics["auc"], self.results.calibration
        lines = [
            f"Validated the given model of {data.outcome.described}: "
            f"{data.account.rows_used:,} rows, {data.events:,.0f} events.",
            f"AUC {auc.value:.3f} ({auc.low:.3f} to {auc.high:.3f}).",
            f"It predicts {risks.predicted:.1%} where {risks.observed:.1%} is observed."
            if risks
            else f"{NO_RISKS} Any earlier one is kept.",
        ]
        warnings = warned_of(self.results.findings)
        return [*map(Line, lines), *warnings, *self.advice_lines(), *self.trouble()]

    def write(
        self, directory: Path, formats: Collection[str], press: Press
    ) -> tuple[list[Path], list[str]]:
        _check_folder(self.source, directory)
        return super().write(directory, formats, press)


def _check_folder(source: Path | None, directory: Path) -> None:
    if source and source.resolve() in (directory.resolve(), (directory / MODEL_FILE).resolve()):
        raise InputError(
            f"{directory} holds the given model, which the report would replace. Choose another "
            "folder with --out or output.directory."
        )


def _sections(job: Job) -> list[str]:
    if job.spec.output.sections is None:
        return list(OWN_SECTIONS)
    chosen, of_a_fit = chosen_sections(job), {own.name for own in SECTIONS} - set(OWN_SECTIONS)
    if others := [name for name in chosen if name in of_a_fit]:
        raise job.origin.error(
            ("output", "sections"),
            f"a validation has no {listing(others)}. Choose from {listing(OWN_SECTIONS)}.",
        )
    return chosen


def for_every_segment(job: Job, table: Table) -> Job:
    """With what must be checked, or learned from the whole table, before it is divided."""
    if (keys := job.spec.existing) is None:
        return job
    if job.spec.previous is not None:
        raise InputError("--previous compares two fits, so it can't be combined with given.")
    _sections(job)
    return with_terms(job, table) if keys.coefficients else job


def checked_validation(job: Job, source: TableSource) -> ExternalStudy:
    table = source()
    study = ExternalStudy(for_every_segment(job, table), table)
    check_groups(study)
    return study


def _suggestion(study: ExternalStudy, findings: list[Finding]) -> Suggestion:
    """In words only: no edit to the spec would make the given model a better one."""
    shared = advise(study, [finding for finding in findings if finding.code in SHARED_ADVICE])
    codes = dict.fromkeys(finding.code for finding in findings)
    advice = [Advice(code, ADVICE[code]) for code in codes if code in ADVICE]
    advice += [replace(own, edit=None) for own in shared]
    return Suggestion(study.job, advice, [], None, private_names(study.dataset.account))


def validate(job: Job, source: TableSource) -> Validation:
    # An undefined figure is NaN here and null in the output; NumPy needn't announce it.
    with np.errstate(all="ignore"):
        study = checked_validation(job, source)
        results, saved = compute_validation(study), given_model(study)
    return Validation(
        results,
        saved,
        job.spec,
        _sections(job),
        theme_folder(job),
        output_directory(job),
        _suggestion(study, results.findings),
        job.origin.path(study.keys.model) if study.keys.model else None,
    )
