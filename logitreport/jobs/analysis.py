"""One analysis: checked, computed, and ready to show or save."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from logitreport.data.typed_columns import TableSource
from logitreport.document.words import Subject
from logitreport.errors import InputError, Problems, shown, suggestion
from logitreport.jobs.advice.suggestion import Suggestion
from logitreport.jobs.closing import (
    Line,
    alarm_lines,
    exposure_lines,
    failed_rules,
    model_line,
    warned_of,
)
from logitreport.jobs.report import Report, json_bytes
from logitreport.model.preparation import prepare
from logitreport.model.saved.record import MODEL_FILE, NO_MODEL, REJECTED_FILE
from logitreport.model.saved.scoring import Model
from logitreport.plain import to_plain
from logitreport.render.request import section_names
from logitreport.sections.appendix.result import now
from logitreport.sections.changes.result import EARLIER
from logitreport.sections.model.export import saved_model
from logitreport.sections.report import CAUTIONS, SECTIONS, subject
from logitreport.sections.results import Progress, Results, compute_results
from logitreport.sections.section import Section
from logitreport.sections.study.study import ON_PROBABILITIES, Study, serves_the_question
from logitreport.sections.table_one.result import check_groups
from logitreport.spec.keys import Spec
from logitreport.spec.load import Job


@dataclass(repr=False, eq=False)
class Analysis(Report):
    """A fitted, diagnosed and evaluated logistic regression."""

    results: Results
    saved: Model | None
    spec: Spec
    sections: list[str]
    theme: Path | None
    directory: Path
    suggestion: Suggestion | None = None

    kind = "logitreport run"
    layout = "report.html"
    parts = (*SECTIONS, CAUTIONS)

    @property
    def model(self) -> Model:
        if self.saved is None:
            raise InputError(NO_MODEL)
        return self.saved

    def subject(self) -> Subject:
        return subject(self.results)

    def shown(self) -> Sequence[Section[Results]]:
        """A theme's sections may show any of our exhibits."""
        return [*(own for own in SECTIONS if self.theme or own.name in self.sections), CAUTIONS]

    def other_files(self) -> dict[str, bytes]:
        """A model that fails its checks must not replace the one that is in use."""
        name = MODEL_FILE if self.passed else REJECTED_FILE
        model = {name: json_bytes(to_plain(self.saved))} if self.saved else {}
        return {**model, **self.extra_files}

    def closing_lines(self) -> list[Line]:
        results = self.results
        data = results.data
        events = "" if data.classes else f"{data.events:,.0f} events, "
        lines = [
            f"Modelled {data.outcome.described}: {data.account.rows_used:,} rows, "
            f"{events}{len(results.model.terms)} terms.",
            *(exposure_lines(results) if results.exposure else [model_line(results)]),
        ]
        return [
            *map(Line, lines),
            *warned_of(results.findings),
            *self.advice_lines(),
            *self.trouble(),
        ]

    def trouble(self) -> list[Line]:
        rejected = f"The model is saved as {REJECTED_FILE}; any earlier {MODEL_FILE} is kept."
        return [
            *alarm_lines(self.results.findings),
            *failed_rules(self.results.checks),
            *[Line(rejected, "warning", "rejected")] * (not self.passed and self.saved is not None),
        ]


def dated(written: str) -> str:
    return written.replace("{date}", now().date().isoformat())


def output_directory(job: Job) -> Path:
    written = job.spec.output.directory or f"{Path(job.origin.name or 'spec').stem}-report"
    return job.origin.path(dated(written))


def theme_folder(job: Job) -> Path | None:
    written = job.spec.output.templates
    if written is None:
        return None
    if not (folder := job.origin.path(written)).is_dir():
        raise job.origin.error(
            ("output", "templates"), f"{folder} is not a folder. Correct the path."
        )
    return folder


def chosen_sections(job: Job) -> list[str]:
    available = {section.name for section in SECTIONS} | section_names(theme_folder(job))
    if job.spec.output.sections is None:
        return [own.name for own in SECTIONS if serves_the_question(job.spec, own.name)]
    for index, name in enumerate(job.spec.output.sections):
        if job.spec.sets is not None and name in ON_PROBABILITIES:
            message = f"{name} needs probabilities, which matched sets don't give. Remove it."
            raise job.origin.error(("output", "sections", index), message)
        if name not in available:
            raise job.origin.error(
                ("output", "sections", index),
                f"{shown(name)} is not a section. {suggestion(name, sorted(available))}",
            )
    return list(dict.fromkeys(job.spec.output.sections))


def checked_study(job: Job, source: TableSource) -> Study:
    """Everything that can be known to be wrong without fitting is raised here, together."""
    problems = Problems()
    with problems.collect():
        chosen_sections(job)
    with problems.collect():
        study = Study(job, prepare(job, source))
        EARLIER.of(study)
        check_groups(study)
    problems.raise_any()
    return study


def analyse(job: Job, source: TableSource, progress: Progress = lambda *_: None) -> Analysis:
    study = checked_study(job, source)
    results = compute_results(study, progress)
    return Analysis(
        results,
        saved_model(study) if study.predicts else None,
        job.spec,
        chosen_sections(job),
        theme_folder(job),
        output_directory(job),
        Suggestion.of(study, results.findings),
    )
