"""The Python interface. The command line is a thin layer over it."""

import os
import warnings
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from logitreport.data.formats.source import Source, read_job_table
from logitreport.data.formats.sql import Query
from logitreport.data.formats.typed import frame_table
from logitreport.data.typed_columns import TableSource
from logitreport.errors import InputError, Problems, shown
from logitreport.jobs.analysis import Analysis, analyse, checked_study
from logitreport.jobs.monitor import Monitoring, monitor_rows
from logitreport.jobs.predict import Tally, predict_file
from logitreport.jobs.segments import Segments, analyse_segments, split_table
from logitreport.jobs.validation import checked_validation, validate
from logitreport.model.saved.loading import load_model
from logitreport.model.saved.scoring import Model
from logitreport.model.saved.segmented import SegmentModels, load_models, scorer_of
from logitreport.parallel import computing
from logitreport.sections.results import Progress
from logitreport.spec.data_keys import ReadKeys
from logitreport.spec.load import Job, SpecError, load_job

if TYPE_CHECKING:
    import pandas as pd

SpecSource = str | os.PathLike[str] | Mapping[str, Any]
ModelSource = Model | Segments | str | os.PathLike[str]


def run_job(
    job: Job, source: TableSource, progress: Progress = lambda *_: None
) -> Analysis | Segments:
    if job.spec.by is not None:
        return analyse_segments(job, source())
    return validate(job, source) if job.spec.existing else analyse(job, source, progress)


def analyze(
    spec: SpecSource,
    data: "Source | None" = None,
    *,
    workers: int | None = None,
    scheduler: str | None = None,
) -> Analysis | Segments:
    """Fit, select, diagnose and evaluate. Nothing is written until the result's `save`.

    `spec` is a path or a dict. `data`, a DataFrame or a path, replaces the spec's own table.
    The result is an `Analysis`, or `Segments` when the spec has `by`.
    """
    job = load_job(spec)
    with computing(workers, scheduler):
        return run_job(job, lambda: read_job_table(job, data))


def check(spec: SpecSource, data: "Source | None" = None, overrides: Sequence[str] = ()) -> str:
    """Validate without fitting. Raises `InputError` with every problem, or describes the rows."""
    problems, summary = Problems(), ""
    job: Job | None
    try:
        job = load_job(spec, overrides)
    except SpecError as error:
        problems.add(error)
        job = error.salvaged
    with problems.collect():
        if job is not None:
            summary = _check_data(job, partial(read_job_table, job, data), problems)
    problems.raise_any()
    return summary


def _check_data(job: Job, source: TableSource, problems: Problems) -> str:
    checked = checked_validation if job.spec.existing else checked_study
    if job.spec.by is None:
        study = checked(job, source)
        account, outcome = study.dataset.account, study.dataset.outcome
        event = f"{outcome.name} = {' / '.join(outcome.event)}"
        return (
            f"{account.rows_used:,} of {account.rows_read:,} rows can be used, with "
            f"{len(study.terms)} terms and the event {event}."
        )
    parts = list(split_table(job, source()))
    for value, _, own, rows in parts:
        try:
            checked(own, rows.copy)
        except InputError as error:
            problems.add(
                InputError(*(f"segment {shown(value)}: {text}" for text in error.problems))
            )
    return f"All {len(parts)} segments can be analysed."


def _models(source: ModelSource) -> Model | SegmentModels:
    if isinstance(source, Model | Segments):
        return source.models if isinstance(source, Segments) else source
    saved = load_models(source)
    if isinstance(saved, SegmentModels) and saved.notice:
        warnings.warn(saved.notice, stacklevel=3)
    return saved


def predict(model: ModelSource, frame: "pd.DataFrame", *, reasons: int = 0) -> "pd.DataFrame":
    """The frame's rows with their predictions. After `by`, each has its own segment's model."""
    if not hasattr(frame, "iloc") or frame.ndim != 2:
        raise InputError("predict takes a DataFrame. For a file or a query, use write_predictions.")
    return frame.assign(**scorer_of(_models(model)).added_columns(frame_table(frame), reasons))


def write_predictions(
    model: ModelSource,
    data: "Source | Query",
    out: str | os.PathLike[str],
    *,
    reasons: int = 0,
    reading: ReadKeys | None = None,
) -> Tally:
    """Score a file or a query into a file, a batch at a time, as the command `predict` does."""
    return predict_file(_models(model), data, Path(out), reading or ReadKeys(), reasons)


def monitor(
    model: Model | str | os.PathLike[str],
    data: Source,
    period: str | None = None,
    mature_before: str | None = None,
    *,
    templates: str | os.PathLike[str] | None = None,
    reading: ReadKeys | None = None,
) -> Monitoring:
    """Compare new rows, and the model's performance on them, with its training."""
    theme = None if templates is None else Path(templates)
    if theme is not None and not theme.is_dir():
        raise InputError(f"templates: {theme} is not a folder. Correct the path.")
    saved = model if isinstance(model, Model) else load_model(model)
    with computing():
        return monitor_rows(saved, data, period, mature_before, reading or ReadKeys(), theme)
