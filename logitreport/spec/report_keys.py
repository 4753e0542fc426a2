"""The keys for what comes out: checks and output."""

from typing import TYPE_CHECKING, Any, Literal

from pydantic import create_model

from logitreport.errors import FindingCode
from logitreport.spec.base import Keys, Limits, OneOrMore, Text, key

Format = Literal["html", "pdf", "docx", "xlsx"]

BINARY_METRICS = (
    "auc", "average_precision", "ks", "brier", "log_loss", "calibration_intercept",
    "calibration_slope", "accuracy", "sensitivity", "specificity", "precision", "npv", "f1",
    "balanced_accuracy", "kappa", "mcc", "no_information_rate", "no_information_p", "mcnemar_p",
    "prevalence", "detection_rate", "detection_prevalence",
)  # fmt: skip
ORDER_METRICS = ("concordance", "weighted_kappa")
AVERAGED_METRICS = ("macro_precision", "macro_sensitivity", "macro_f1", "f1_of_means")
SHARED_METRICS = ("auc", "brier", "log_loss", "accuracy", "no_information_rate", "kappa")
METRICS_BY_KIND = {
    "binary": BINARY_METRICS,
    "nominal": (*SHARED_METRICS, *AVERAGED_METRICS),
    "ordinal": (*SHARED_METRICS, *AVERAGED_METRICS, *ORDER_METRICS),
}
CHECKED_METRICS = (*BINARY_METRICS, *AVERAGED_METRICS, *ORDER_METRICS)


class _CountChecks(Keys):
    rows: Limits | None = key(None, "Rows used, or in `monitor` rows scored.")
    events: Limits | None = key(None, "Events among the rows used.")
    psi: Limits | None = key(None, "In `monitor`: drift of the score and of each predictor.")
    unscored: Limits | None = key(None, "In `monitor`: the share of rows that can't be scored.")
    forbid: OneOrMore[FindingCode] = key([], "Findings that fail the run.")

    @property
    def limits(self) -> dict[str, Limits]:
        return {name: value for name, value in self if isinstance(value, Limits)}


if TYPE_CHECKING:
    CheckKeys = _CountChecks
else:
    _metric_fields: dict[str, Any] = {
        name: (Limits | None, key(None, "A held-out metric.")) for name in CHECKED_METRICS
    }
    CheckKeys = create_model("CheckKeys", __base__=_CountChecks, **_metric_fields)


class OutputKeys(Keys):
    directory: Text | None = key(
        None, "Where files go; `{date}` is today. The default is the spec's name plus `-report`."
    )
    formats: OneOrMore[Format] = key(["html", "pdf"], "The reports to write.")
    figures: OneOrMore[Literal["svg", "png"]] = key([], "Also write each figure as a file.")
    paper: Literal["A4", "Letter"] = key("A4", "The page size of PDF and Word.")
    templates: Text | None = key(None, "A folder of templates, CSS and a logo that override ours.")
    sections: OneOrMore[Text] | None = key(None, "The sections to show, in order.", min_length=1)
    primer: bool = key(False, "Add the teaching primer to the default sections.")
    show_ids: bool = key(False, "Name influential rows by their `id`.")
