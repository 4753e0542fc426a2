"""What a validation's page one says: whether the risks hold, and how well rows are ranked."""

from dataclasses import dataclass
from typing import Literal

from logitreport.document.numbers import fixed
from logitreport.document.words import Words
from logitreport.sections.exhibits import Tile
from logitreport.sections.external.calibration import RiskGroup
from logitreport.sections.external.result import ValidationResults
from logitreport.sections.external.updating import Update
from logitreport.sections.summary.page import metric_tile


@dataclass(frozen=True)
class Facts:
    tiles: list[Tile]
    ranking: Literal["better", "unproven", "reversed"]  # than chance
    extremes: list[RiskGroup]  # the lowest and highest, if there are two
    best: Update | None
    refit_adds_nothing: bool  # clearly, to a simpler update that helps
    chosen_threshold: bool


def summary_facts(r: ValidationResults, say: Words) -> Facts:
    metrics, auc, updating = r.metrics, r.metrics["auc"], r.updating
    names = ["observed_expected", "calibration_slope"] * (not r.given.ranks_only) + ["auc"]
    tiles = [metric_tile(name, metrics[name], fixed, say) for name in names]
    chosen = r.threshold is not None and (r.threshold.rule, r.threshold.value) != ("fixed", 0.5)
    best = updating.best if updating else None
    return Facts(
        tiles=tiles,
        ranking="better" if auc.low > 0.5 else "reversed" if auc.high < 0.5 else "unproven",
        extremes=[r.risk_groups[0], r.risk_groups[-1]] if r.risk_groups[1:] else [],
        best=getattr(updating, best) if best else None,
        refit_adds_nothing=bool(updating and updating.refitted) and best not in (None, "refitted"),
        chosen_threshold=chosen,
    )
