"""What each command does. Each returns its exit status."""

import os
import shlex
import sys
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from logitreport import api
from logitreport.console import Console
from logitreport.data.formats.labelled import LABELLED
from logitreport.data.formats.source import PARQUET, WORKBOOKS, read_job_table, read_table
from logitreport.data.formats.sql import Query
from logitreport.data.typed_columns import TableSource
from logitreport.errors import InputError, listing
from logitreport.jobs.advice.suggestion import SUGGESTED_FILE
from logitreport.jobs.analysis import Analysis, dated, output_directory
from logitreport.jobs.export import export_file
from logitreport.jobs.monitor import DIRECTORY, Monitoring
from logitreport.jobs.predict import CELL_CHARACTERS, predict_file
from logitreport.jobs.publish import check_destination
from logitreport.jobs.report import Report, checked_formats
from logitreport.jobs.segments import Segments
from logitreport.jobs.starter import starter_spec
from logitreport.model.saved.loading import load_model
from logitreport.model.saved.segmented import SegmentModels, load_models
from logitreport.parallel import computing
from logitreport.render.press import Press
from logitreport.spec.data_keys import ReadKeys
from logitreport.spec.dump import flow
from logitreport.spec.load import load_job, parse_job, relative_path

SAVED_SPEC = "spec.yaml"
PURPOSES = {"prediction": "model.estimator=smooth", "scorecard": "scorecard.points=600"}
TABLE_SUFFIXES = (".csv", ".tsv", ".gz", *WORKBOOKS, *PARQUET, *LABELLED)


def _read_keys(options: dict[str, Any]) -> ReadKeys:
    given = {name: value for name, value in options.items() if value is not None}
    try:
        return load_job({"data": given, "outcome": "any"}).spec.data
    except InputError as error:
        raise InputError(*(p.replace("spec: data.", "--") for p in error.problems)) from None


def _get_ready(
    kind: type[Report], out: Path, formats: list[str], extra: list[str], press: Press, language: str
) -> None:
    press.require(formats)
    press.prepare(language)
    reports = ["index.html"] if kind is Segments else [f"report.{suffix}" for suffix in formats]
    check_destination(out, [*reports, "results.json", *extra], kind.kind)


def _close(console: Console, report: Report, paths: list[Path], notices: list[str]) -> int:
    status = report.exit_status
    for line in report.closing_lines():
        console.say(line.text, line.event, line.level)
    for notice in notices:
        console.say(notice, "notice", "warning")
    for path in (path for path in paths if path.name == SUGGESTED_FILE):
        console.say(f"To try the fixes: logitreport run {shlex.quote(str(path))}", "advice")
    names = [path.name for path in paths if not path.name.startswith("figure-")]
    names += [f"{len(paths) - len(names)} files of figures"] * (len(names) < len(paths))
    written = f"Wrote {', '.join(names)} to {paths[0].parent}"
    console.say(written, "done", files=list(map(str, paths)), status=status)
    return status


def run(
    console: Console,
    press: Press,
    source: Path,
    outcome: str | None,
    event: str | None,
    kind: str | None,
    purpose: str | None,
    exposure: str | None,
    score: str | None,
    data: Path | None,
    overrides: Sequence[str],
    out: Path | None,
    formats: Sequence[str],
    previous: Path | None,
    workers: int | None,
    scheduler: str | None,
) -> int:
    out, extra = out and Path(dated(str(out))), {}
    is_spec = source.suffix.lower() in (".yaml", ".yml", ".json")
    if outcome is None and (event is not None or source.suffix.lower() in TABLE_SUFFIXES):
        raise InputError(f"{source}: to run a table without a spec, add --outcome COLUMN.")
    if outcome is not None and (is_spec or data is not None):
        raise InputError(
            "--outcome goes with a table in place of a spec. With a spec, use --set outcome=COLUMN."
        )
    if exposure is not None:
        overrides = [f"exposure.column={flow(exposure)}", *overrides]
    if purpose is not None:
        overrides = [PURPOSES[purpose], *overrides]
    if score is not None:
        overrides = [f"given.score={flow(score)}", *overrides]
    if kind is not None:
        overrides = [f"outcome.kind={kind}", *overrides]
    with console.progress() as progress, computing(workers, scheduler):
        if outcome is None:
            job = load_job(source, overrides)
            table: TableSource = partial(read_job_table, job, data)
        else:
            out = out or Path(f"{Path(source.name.removesuffix('.gz')).stem}-report")
            given = load_job({"outcome": outcome}, overrides)
            loaded = [read_table(source, given.spec.data, [outcome])]
            table = loaded.pop  # handed over, so that its text can be freed
            starter = starter_spec(
                loaded[0], Path(relative_path(source, out)), outcome, event, given.written
            )
            text = starter.text + (
                "" if "output" in given.written else "\noutput: {directory: .}\n"
            )
            job = replace(parse_job(text, SAVED_SPEC, Path()), assumed=starter.findings)
            extra = {SAVED_SPEC: text.encode()}
        if previous is not None:
            job = replace(
                job, spec=job.spec.model_copy(update={"previous": str(previous.absolute())})
            )
        out, wanted = out or output_directory(job), checked_formats(formats or None, job.spec)
        report_type = Analysis if job.spec.by is None else Segments
        _get_ready(report_type, out, wanted, ["model.json", *extra], press, job.spec.language)
        report = api.run_job(
            job,
            table,
            lambda stage, done: progress(stage, 0.7 * done),
        )
        report.extra_files = extra
        progress("writing", 0.7)
        paths, notices = report.write(out, wanted, press)
    return _close(console, report, paths, notices)


def export(console: Console, model: Path, to: str, out: Path, **query: Any) -> int:
    out = Path(dated(str(out)))
    for notice in export_file(load_model(model), to, out, **query):
        console.say(notice, "notice", "warning")
    console.say(f"Wrote {out}", "done", files=[str(out)], status=0)
    return 0


def init(
    console: Console,
    data: Path,
    outcome: str,
    event: str | None,
    kind: str | None,
    purpose: str | None,
    exposure: str | None,
    score: str | None,
    out: Path | None,
    **reading: Any,
) -> int:
    keys = _read_keys(reading)
    if out is not None and os.path.lexists(out):
        raise InputError(f"{out} exists, so it won't be replaced. Choose another name with --out.")
    table = read_table(data, keys, [outcome])
    path = data if out is None else Path(relative_path(data, out.parent))
    given: dict[str, Any] = {"data": keys.model_dump(exclude_unset=True)}
    given |= {} if exposure is None else {"exposure": {"column": exposure}}
    given |= {} if score is None else {"given": {"score": score}}
    given |= {} if kind is None else {"outcome": {"kind": kind}}
    given |= {"model": {"estimator": "smooth"}} if purpose == "prediction" else {}
    given |= (
        {"scorecard": {"points": 600, "odds": 50, "double": 20}} if purpose == "scorecard" else {}
    )
    starter = starter_spec(table, path, outcome, event, given)
    text = starter.text
    if coded := [finding.term for finding in starter.findings]:
        console.say(
            f"Some values of {listing(coded)} look like codes. Check them under variables.",
            "suspect_code",
            "warning",
        )
    if out is None:
        sys.stdout.buffer.write(text.encode())
        if sys.stdout.isatty():
            console.say("To save this, add --out spec.yaml.")
    else:
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_text(text, "utf-8")
        console.say(f"Wrote {out}. Next: logitreport run {out}")
    return 0


def check(console: Console, spec: Path, data: Path | None, overrides: Sequence[str]) -> int:
    console.say(f"No problems. {api.check(spec, data, overrides)}")
    return 0


def _rows_to_score(data: Path | None, query: str | None, url_env: str | None) -> Path | Query:
    if data is not None and query is None and url_env is None:
        return data
    if data is None and query is not None and url_env is not None:
        return Query(query, url_env)
    raise InputError("Name the rows to score: either a table's file, or --query with --url-env.")


def predict(
    console: Console,
    model: Path,
    data: Path | None,
    query: str | None,
    url_env: str | None,
    reasons: int,
    out: Path,
    **reading: Any,
) -> int:
    out, rows = Path(dated(str(out))), _rows_to_score(data, query, url_env)
    saved = load_models(model)
    tally = predict_file(saved, rows, out, _read_keys(reading), reasons)
    if isinstance(saved, SegmentModels) and saved.notice:
        console.say(saved.notice, "earlier_model", "warning")
    if tally.unscored:
        console.say(
            f"{tally.unscored:,} of {tally.rows:,} rows could not be scored; the problem column "
            f"says why. The first is {tally.example}.",
            "unscored",
            "warning",
        )
    if tally.shortened:
        console.say(
            f"{tally.shortened:,} cells were cut to the {CELL_CHARACTERS:,} characters that a "
            "workbook allows. To keep them whole, write .csv or .parquet.",
            "shortened",
            "warning",
        )
    scored = tally.rows - tally.unscored
    console.say(f"Scored {scored:,} rows. Wrote {out}", "done", files=[str(out)], status=0)
    return 0


def monitor(
    console: Console,
    press: Press,
    model: Path,
    data: Path,
    period: str | None,
    mature_before: str | None,
    out: Path | None,
    formats: Sequence[str],
    templates: Path | None,
    **reading: Any,
) -> int:
    saved = load_model(model)
    out, wanted = Path(dated(str(out or DIRECTORY))), checked_formats(formats or None, saved.spec)
    _get_ready(Monitoring, out, wanted, [], press, saved.spec.language)
    report = api.monitor(
        saved, data, period, mature_before, templates=templates, reading=_read_keys(reading)
    )
    return _close(console, report, *report.write(out, wanted, press))
