"""`--score`: a first spec for validating a column of predictions."""

from dataclasses import replace
from typing import Any

from logitreport.data.cells.numbers import number_text
from logitreport.data.reader import Reader
from logitreport.data.table import Table
from logitreport.errors import Finding, InputError
from logitreport.jobs.design_starter import DESIGN_REASONS, design_keys
from logitreport.model.given.model import with_keys
from logitreport.model.preparation import prepare
from logitreport.spec.base import name_key
from logitreport.spec.dump import dump
from logitreport.spec.load import Job, Origin, load_job

HINTS = """
# A score within 0 to 1 is a probability; any other only ranks the rows. If a higher score means
# a lower risk, add higher: safer under given.
# For performance within groups, and for more columns in Table 1 and in a refit, list them:
# subgroups: [COLUMN]
# predictors: [COLUMN]
"""
CODES = "# These values look like codes, so their rows lack a score. If they are real, write []."


def _design(job: Job, table: Table) -> dict[str, Any]:
    """A design shows best beside every column, as in a fit. But no column need suit a fit here."""
    try:
        found = prepare(job, table.copy, refuse_doubts=False)
    except InputError:
        found = prepare(with_keys(job, predictors=[]), table.copy, refuse_doubts=False)
    proposed = design_keys(job.spec, found.dataset)
    return {key: own for key, own in proposed.items() if key not in (*job.written, "matched")}


def score_spec(keys: dict[str, Any], table: Table) -> tuple[str, tuple[Finding, ...]]:
    """The spec's text, and findings on what it assumes. The score's direction is left open."""
    job = replace(load_job(keys), origin=Origin(None))
    assert job.spec.existing is not None
    reader, name, assumed = Reader(job, table), job.spec.existing.score, []
    if name and table.find(name) and (codes := reader.unsettled_codes(reader.numeric(name))):
        variables = keys.setdefault("variables", {})
        spelt = next((own for own in variables if name_key(own) == name_key(name)), name)
        texts = [number_text(code) for code in codes]
        missing = [*(reader.rules(name).missing_values or ()), *texts]
        variables.setdefault(spelt, {})["missing_values"] = missing
        figures = {"special_values": [], "missing_values": texts, "of_score": True}
        assumed.append(Finding("suspect_code", "warning", name, figures))
        job = replace(load_job(keys), origin=Origin(None))
    outcome = prepare(with_keys(job, predictors=[]), table.copy).dataset.outcome
    keys["outcome"].setdefault("event", outcome.event[0])
    design = _design(job, table)
    comments = {key: f"# {text}\n" for key, text in DESIGN_REASONS.items() if key in design}
    comments["variables"] = f"{CODES}\n" * bool(assumed)
    lines = (comments.get(key, "") + dump({key: value}) for key, value in (keys | design).items())
    return "\n".join(lines) + "\n" + HINTS * bool(name), tuple(assumed)
