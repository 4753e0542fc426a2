"""What a first spec says of how the rows were sampled."""

from typing import Any

from logitreport.data.dataset import Dataset
from logitreport.data.survey import DesignColumns
from logitreport.spec.keys import Spec

DESIGN_REASONS = {
    "weights": "The columns' names say that this is a survey. Check these against its guide.",
    "id": "Its values repeat, so rows that share one are a cluster.",
}


def design_keys(spec: Spec, dataset: Dataset) -> dict[str, Any]:
    """Keys for a survey, matched sets or repeated rows, if the table shows them."""
    found = {f.code: f for f in reversed(dataset.findings)}
    proposed: dict[str, Any] = {}
    if dataset.set_columns:
        proposed = {"matched": dataset.set_columns[0].name}
    elif "survey_design" in found:
        proposed = DesignColumns.among(found["survey_design"].figures["columns"]).keys(spec)
    if "repeated_id" in found and proposed.keys().isdisjoint({"matched", "cluster", "strata"}):
        proposed["id"] = found["repeated_id"].term
    return proposed
