"""`by`: a report for each value of a column, and an index that compares them."""

import hashlib
import re
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from logitreport.data.predictors import private_columns
from logitreport.data.reader import Reader, apply_where
from logitreport.data.roles import in_spec_spelling, term_mentions
from logitreport.data.survey import remembering_design
from logitreport.data.table import Table
from logitreport.data.typed_columns import with_missing_level
from logitreport.document.words import Subject
from logitreport.errors import LogitReportError, Problems, shown
from logitreport.jobs.advice.suggestion import Suggestion
from logitreport.jobs.analysis import (
    Analysis,
    analyse,
    chosen_sections,
    output_directory,
    theme_folder,
)
from logitreport.jobs.closing import Line, warning_codes
from logitreport.jobs.report import Report
from logitreport.jobs.validation import Validation, for_every_segment, validate
from logitreport.model.saved.record import FORMAT
from logitreport.model.saved.record import Segment as ModelSegment
from logitreport.model.saved.segmented import SegmentModels
from logitreport.parallel import map_workers
from logitreport.render.press import Press
from logitreport.sections.appendix.result import this_run
from logitreport.sections.model.coefficients import Coefficient
from logitreport.sections.section import subject_of
from logitreport.sections.segments.page import SECTIONS
from logitreport.sections.segments.result import ExposureEffects, Index, Segment
from logitreport.spec.keys import Spec
from logitreport.spec.load import Job
from logitreport.spec.study_keys import FINAL_MODEL_NAME
from logitreport.stats.metrics.scored import Metric

MOST_SEGMENTS = 500
RESERVED = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.IGNORECASE)  # on Windows


def folder_names(values: Collection[str]) -> dict[str, str]:
    """A value that had to be changed, or differs from another only in case, gets its hash."""
    alike = Counter(value.casefold() for value in values)
    names = {}
    for value in values:
        safe = re.sub(r"[^\w-]+", "-", value).strip("-")[:40]
        if safe != value or alike[value.casefold()] > 1 or RESERVED.fullmatch(safe):
            safe = f"{safe or 'segment'}~{hashlib.sha256(value.encode()).hexdigest()[:8]}"
        names[value] = safe
    return names


def split_table(job: Job, table: Table) -> Iterator[tuple[str, str, Job, Table]]:
    """Each segment's value, folder, job and rows."""
    job, problems = for_every_segment(job, table), Problems()
    with problems.collect():
        chosen_sections(job)
    table = in_spec_spelling(job, table, problems)
    problems.raise_any()
    table, spec = apply_where(job, remembering_design(job.spec, table)), job.spec
    reader = Reader(job, table)
    column = reader.labels(spec.by or "")
    for path, entry in term_mentions(spec):
        if column.name in map(reader.own, entry.variables):
            raise job.origin.error(
                path, f"{shown(column.name)} is also the by column. Remove it from this list."
            )
    if len(column.levels or ()) <= MOST_SEGMENTS:
        column = reader.cells.categorical(column.name, reader.rules(column.name), column)
    column = with_missing_level(column)
    levels = column.levels or ()
    if len(levels) > MOST_SEGMENTS:
        raise job.origin.error(
            ("by",),
            f"{len(levels):,} segments is over the limit of {MOST_SEGMENTS}. Use recode.",
        )
    table = replace(table, private=private_columns(reader))
    for index, (value, folder) in enumerate(folder_names(levels).items()):
        previous = spec.previous and f"{spec.previous.removesuffix('results.json') or '.'}/{folder}"
        title = f"{spec.title + ': ' if spec.title else ''}{column.name} = {value}"
        data = spec.data.model_copy(update={"where": {}})
        own = spec.model_copy(update={"title": title, "previous": previous, "data": data})
        yield (
            value,
            folder,
            replace(job, spec=own),
            table.take(np.flatnonzero(column.values == index)),
        )


def _as_failure(error: Exception) -> LogitReportError:
    if isinstance(error, LogitReportError):
        return error
    return LogitReportError(f"A bug in logitreport: {error!r}")


def _attempt(part: tuple[Job, Table]) -> Analysis | LogitReportError:
    try:
        return (validate if part[0].spec.existing else analyse)(part[0], part[1].copy)
    except Exception as error:  # one segment must not stop the others
        return _as_failure(error)


def _write(
    formats: Collection[str], press: Press, part: tuple[Analysis, Path]
) -> tuple[list[Path], list[str]] | LogitReportError:
    try:
        return part[0].write(part[1], formats, press)
    except Exception as error:
        return _as_failure(error)


def _failed(folder: str, error: LogitReportError) -> Segment:
    return Segment(folder, "failed", error.exit_status, str(error))


def _coefficients(analysis: Analysis) -> dict[str, Coefficient]:
    return {} if isinstance(analysis, Validation) else analysis.results.model.coefficients


def _summary(folder: str, analysis: Analysis) -> Segment:
    results = analysis.results
    sample = results.headline.sample if results.headline and not results.exposure else None
    metrics = results.evaluation[sample].metrics if sample else {}
    coefficients = [(name, own) for name, own in _coefficients(analysis).items() if own.term]
    exposure = results.exposure
    if exposure and results.model.kind == "nominal":  # which has a ratio for each class
        covariates, exposure = exposure.covariates[FINAL_MODEL_NAME], None
        coefficients = [(name, own) for name, own in coefficients if own.term not in covariates]
    return Segment(
        folder=folder,
        status="ok" if analysis.passed else "check_failed",
        exit_status=analysis.exit_status,
        rows_used=results.data.account.rows_used,
        events=results.data.events,
        event_rate=results.data.event_rate,
        sample=sample,
        auc=metrics.get("auc"),
        calibration_slope=metrics.get("calibration_slope"),
        observed_expected=metrics.get("observed_expected"),
        exposure=ExposureEffects.of(exposure) if exposure else None,
        odds_ratios={name: Metric(c.odds_ratio, c.or_low, c.or_high) for name, c in coefficients},
        warnings=warning_codes(results.findings),
        alarms=results.alarms,
        checks=results.checks,
    )


@dataclass(repr=False, eq=False)
class Segments(Report):
    """`analyses` has each segment that could be analysed; `results` accounts for them all."""

    results: Index
    analyses: dict[str, Analysis]
    spec: Spec
    sections: list[str]
    theme: Path | None
    directory: Path
    suggestion: Suggestion | None = None

    kind = "logitreport run with by"
    layout = "index.html"
    stem = "index"
    parts = SECTIONS

    def subject(self) -> Subject:
        models = [analysis.subject() for analysis in self.analyses.values()]
        return replace(
            subject_of(self.results.level, self.results.data["variables"], None),
            terms={name: term for own in models for name, term in own.terms.items()},
            columns={name: parts for own in models for name, parts in own.columns.items()},
        )

    @property
    def exit_status(self) -> int:
        statuses = {segment.exit_status for segment in self.results.segments.values()}
        return min(statuses - {0}, default=0)

    @property
    def passed(self) -> bool:
        return not self.exit_status

    @property
    def models(self) -> SegmentModels:
        """Those that passed their checks, for `predict`."""
        statuses = {value: str(own.status) for value, own in self.results.segments.items()}
        passed = (value for value, status in statuses.items() if status == "ok")
        models = {value: saved for value in passed if (saved := self.analyses[value].saved)}
        return SegmentModels(self.results.by, statuses, models)

    def closing_lines(self) -> list[Line]:
        segments = self.results.segments
        done = sum(segment.status != "failed" for segment in segments.values())
        lines = [Line(f"Analysed {done} of {len(segments)} segments of {self.results.by}.")]
        for value, segment in segments.items():
            said = (
                [Line(segment.message, "error")]
                if segment.message
                else self.analyses[value].trouble()
            )
            lines += [line._replace(text=f"Segment {shown(value)}: {line.text}") for line in said]
        return lines + self.advice_lines()

    def write(
        self, directory: Path, formats: Collection[str], press: Press
    ) -> tuple[list[Path], list[str]]:
        segments, notices = dict(self.results.segments), []
        parts = [
            (analysis, directory / segments[value].folder)
            for value, analysis in self.analyses.items()
        ]
        for value, outcome in zip(
            self.analyses, map_workers(partial(_write, formats, Press()), parts), strict=True
        ):
            folder = segments[value].folder
            if isinstance(outcome, LogitReportError):
                segments[value] = _failed(folder, outcome)
            else:
                link = f"{folder}/{outcome[0][0].name}"
                segments[value] = replace(_summary(folder, self.analyses[value]), link=link)
                notices += [notice for notice in outcome[1] if notice not in notices]
        self.results = replace(self.results, segments=segments)
        return super().write(directory, ["html"], press)[0], notices


def analyse_segments(job: Job, table: Table) -> Segments:
    parts = list(split_table(job, table))
    outcomes = map_workers(_attempt, [part[2:] for part in parts])
    segments, analyses = {}, {}
    for (value, folder, *_), outcome in zip(parts, outcomes, strict=True):
        if isinstance(outcome, Analysis):
            segment = ModelSegment(job.spec.by or "", value)
            outcome.saved = outcome.saved and replace(outcome.saved, segment=segment)
            segments[value], analyses[value] = _summary(folder, outcome), outcome
        else:
            segments[value] = _failed(folder, outcome)
    done = [analysis.results for analysis in analyses.values()]
    per = {name: c.per for own in analyses.values() for name, c in _coefficients(own).items()}
    variables = {name: v for results in done for name, v in results.data.variables.items()}
    by, level = job.spec.by or "", job.spec.model.level
    index = Index(FORMAT, by, level, segments, per, {"variables": variables}, this_run())
    own = [analysis.suggestion for analysis in analyses.values() if analysis.suggestion]
    for analysis in analyses.values():  # they share one spec
        analysis.suggestion = None
    suggestion = Suggestion.for_segments(job, own) if own else None
    theme, directory = theme_folder(job), output_directory(job)
    return Segments(index, analyses, job.spec, [], theme, directory, suggestion)
