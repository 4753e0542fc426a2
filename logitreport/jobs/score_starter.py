"""`--score`: a first spec for validating a column of predictions."""

from dataclasses import replace
from typing import Any

from logitreport.data.cells.numbers import number_text
from logitreport.data.reader import Reader
from logitreport.data.table import Table
from logitreport.errors import Finding
from logitreport.model.given.model import with_keys
from logitreport.model.preparation import prepare
from logitreport.spec.base import name_key
from logitreport.spec.dump import dump
from logitreport.spec.load import Origin, load_job

HINTS = """
# A score within 0 to 1 is a probability; any other only ranks the rows. If a higher score means
# a lower risk, add higher: safer under given.
# For performance within groups, and for more columns in Table 1 and in a refit, list them:
# subgroups: [COLUMN]
# predictors: [COLUMN]
"""
CODES = "# These values look like codes, so their rows lack a score. If they are real, write []."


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
    lines = (
        f"{CODES}\n" * (key == "variables" and bool(assumed)) + dump({key: value})
        for key, value in keys.items()
    )
    return "\n".join(lines) + "\n" + HINTS * bool(name), tuple(assumed)
