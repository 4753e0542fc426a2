"""The commands and their options. The work is imported only once a command runs."""

import gc
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from logitreport.console import Console
from logitreport.lifetime import exit_cleanly_when_terminated

Command = Callable[..., Any]
FILE = click.Path(path_type=Path)


def _options(*decorators: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def apply(command: Command) -> Command:
        for decorate in reversed(decorators):
            command = decorate(command)
        return command

    return apply


messages = _options(
    click.option("--quiet", is_flag=True, help="Say nothing unless something is wrong."),
    click.option(
        "--log",
        type=click.Choice(["text", "json"]),
        default="text",
        help="json: one object a line.",
    ),
)
spec_changes = _options(
    click.option(
        "--data", type=FILE, metavar="FILE", help="Read this table instead of the spec's."
    ),
    click.option(
        "--set",
        "overrides",
        multiple=True,
        metavar="KEY=VALUE",
        help="Override a spec key, as in model.level=0.9.",
    ),
)
reports = _options(
    click.option("--out", type=FILE, metavar="DIR", help="The output folder; {date} is today."),
    click.option(
        "--format",
        "formats",
        multiple=True,
        type=click.Choice(["html", "pdf", "docx", "xlsx"], case_sensitive=False),
        help="Repeat for several. [default: html and pdf]",
    ),
)
reading = _options(
    click.option("--sheet", help="The workbook's sheet."),
    click.option("--encoding", help="The file's text encoding."),
    click.option("--separator", help="The character between cells."),
    click.option("--decimal", metavar="[.|,]", help="The decimal mark."),
    click.option("--header-row", type=int, help="The line that holds the column names."),
)
question = _options(
    click.option("--event", metavar="LEVEL", help="The outcome value to model."),
    click.option(
        "--kind",
        type=click.Choice(["binary", "nominal", "ordinal"]),
        help="Model each outcome value as a class, without or with an order.",
    ),
    click.option(
        "--for",
        "purpose",
        type=click.Choice(["prediction", "scorecard"]),
        help="In place of plain odds ratios: the model that predicts best, or a credit scorecard.",
    ),
    click.option("--exposure", metavar="COL", help="The one column whose effect is asked about."),
    click.option("--score", metavar="COL", help="A column of existing predictions to validate."),
)


def _do(name: str, options: dict[str, Any], renders: bool = False) -> None:
    console = Console(options.pop("quiet", False), options.pop("log", "text") == "json")
    with console.failures():
        if renders:
            from logitreport.render.press import BackgroundPress

            options["press"] = BackgroundPress(options["formats"])
        from logitreport import commands

        sys.exit(getattr(commands, name)(console, **options))


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(package_name="logitreport")
def logitreport() -> None:
    """A short YAML spec and a table in; a logistic regression report out.

    Exit status: 0 done; 1 the machine failed; 2 the spec or data is wrong; 3 a check failed.
    """


@logitreport.command()
@click.argument("source", type=FILE, metavar="SPEC|DATA")
@click.option(
    "--outcome", metavar="COL", help="With a table instead of a spec: the column to model."
)
@question
@spec_changes
@reports
@click.option(
    "--previous", type=FILE, metavar="FILE", help="An earlier results.json to compare with."
)
@click.option(
    "--workers", type=click.IntRange(1, 256), help="Processes for folds, draws and segments."
)
@click.option("--scheduler", metavar="ADDRESS", help="Run them on this Dask cluster.")
@messages
def run(**options: Any) -> None:
    """Fit, diagnose and evaluate a model, and write its report."""
    _do("run", options, renders=True)


@logitreport.command()
@click.argument("data", type=FILE)
@click.option("--outcome", metavar="COL", required=True, help="The column to model.")
@question
@click.option("--out", type=FILE, metavar="FILE", help="Write here instead of to standard output.")
@reading
def init(**options: Any) -> None:
    """Write a short, commented spec for a table."""
    _do("init", options)


@logitreport.command()
@click.argument("spec", type=FILE)
@spec_changes
@messages
def check(**options: Any) -> None:
    """List every problem in a spec and its data, without fitting."""
    _do("check", options)


@logitreport.command()
@click.argument("model", type=FILE)
@click.argument("data", type=FILE, required=False)
@click.option("--query", metavar="SQL", help="Score the rows of this SELECT, in place of DATA.")
@click.option("--url-env", metavar="NAME", help="The environment variable with the database URL.")
@click.option(
    "--reasons",
    type=click.IntRange(min=0),
    default=0,
    metavar="N",
    help="Add the N predictors that raise each row's log-odds most.",
)
@click.option(
    "--out",
    type=FILE,
    metavar="FILE",
    required=True,
    help="A .csv, .csv.gz, .tsv, .parquet or .xlsx file.",
)
@reading
@messages
def predict(**options: Any) -> None:
    """Score new rows with a saved model.json, or with the folder of a run with `by`."""
    _do("predict", options)


@logitreport.command()
@click.argument("model", type=FILE)
@click.argument("data", type=FILE)
@click.option("--period", metavar="COL", help="A column of dates or period names.")
@click.option("--mature-before", metavar="DATE", help="Outcomes are complete only before this.")
@reports
@click.option("--templates", type=FILE, metavar="DIR", help="A theme, as in output.templates.")
@reading
@messages
def monitor(**options: Any) -> None:
    """Report drift and performance of a saved model on new rows."""
    _do("monitor", options, renders=True)


@logitreport.command()
@click.argument("model", type=FILE)
@click.option(
    "--to",
    type=click.Choice(["sql", "python", "xlsx"], case_sensitive=False),
    required=True,
    help="A query, a module, or a workbook of formulas.",
)
@click.option("--out", type=FILE, metavar="FILE", required=True, help="A .sql, .py or .xlsx file.")
@click.option("--table", metavar="NAME", help="SQL: the table to score, as in risk.loans.")
@click.option("--dialect", metavar="NAME", help="SQL: the database. [default: postgres]")
@click.option(
    "--keep",
    multiple=True,
    metavar="COL",
    help="SQL: return only this column beside the results. Repeat for several.",
)
@messages
def export(**options: Any) -> None:
    """Write a saved model.json for use without logitreport."""
    _do("export", options)


@logitreport.command()
def schema() -> None:
    """Print the spec's JSON Schema, for editor completion."""
    import json

    from logitreport.spec.keys import Spec

    click.echo(json.dumps(Spec.model_json_schema(), indent=2))


def main() -> None:
    # Our own threads work on blocks of rows; BLAS threads would only spin beside them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Imports and page layout make millions of long-lived objects, which are costly to rescan.
    gc.set_threshold(200_000, 50, 100)
    exit_cleanly_when_terminated()
    logitreport(prog_name="logitreport")
