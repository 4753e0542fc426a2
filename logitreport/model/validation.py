"""Repeating the whole procedure on folds and bootstrap draws."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Generic, NamedTuple

import numpy as np

from logitreport.data.rows import Rows
from logitreport.data.split import has_both_outcomes, random_stream
from logitreport.model.family import AnyFit
from logitreport.model.procedure import Procedure, Trained, with_aliased_parts
from logitreport.model.selection import is_wide
from logitreport.model.terms.term import Term
from logitreport.parallel import map_workers
from logitreport.stats.arrays import Floats
from logitreport.stats.resample import Fold, bootstrap_weights


class ModelName(NamedTuple):
    name: str
    rebalanced: bool = False


FINAL, FULL = ModelName("final"), ModelName("full")


Variant = Callable[[AnyFit, int], AnyFit]  # refits a final model, by chance of the given number


@dataclass(frozen=True)
class Lineup(Generic[AnyFit]):
    """Every model that the report scores: ours, its rivals and its rebalanced refits."""

    procedure: Procedure[AnyFit]
    rivals: dict[str, list[Term]]  # fitted to the same completed rows as ours
    other_procedures: dict[str, Procedure[AnyFit]]  # rivals that start from the rows as given
    variants: dict[str, Variant[AnyFit]]

    def fit(
        self, trained: Trained[AnyFit], index: int = 0, near: dict[ModelName, AnyFit] | None = None
    ) -> dict[ModelName, AnyFit]:
        procedure, final, near = self.procedure, trained.final, near or {}
        models = {FINAL: final}
        by_terms = {frozenset(final.encoding.terms): final}
        if not procedure.selection.changes_terms:  # though its family may have added some
            by_terms[frozenset(procedure.terms)] = final
        own = {"full": procedure.terms, "selected": trained.selected}
        for name, terms in (own | self.rivals).items():
            key = ModelName(name)
            if key == FULL and (key not in near if near else is_wide(trained.full)):
                continue
            if frozenset(terms) not in by_terms:
                if name in own:
                    design = with_aliased_parts(trained.full, terms)
                else:
                    design = procedure.design(terms, trained.full.rows)
                by_terms[frozenset(terms)] = procedure.family.fit(design, near.get(key))
            models[key] = by_terms[frozenset(terms)]
        for name, other in self.other_procedures.items():
            models[ModelName(name)] = other.train(trained.rows).final
        for name, refit in self.variants.items():
            models[ModelName(name, rebalanced=True)] = refit(final, index)
        return models


def _score_fold(
    lineup: Lineup[AnyFit],
    like: Trained[AnyFit],
    near: dict[ModelName, AnyFit],
    numbered: tuple[int, Fold],
) -> dict[ModelName, Floats]:
    index, fold = numbered
    rows = like.rows
    trained = lineup.procedure.train(rows.weighted(fold.fitting_weights(rows.w)), like)
    models, held = lineup.fit(trained, index, near), rows.part(fold)
    scores = {model: model.predict(held).log_odds for model in set(models.values())}
    return {name: scores[model] for name, model in models.items()}


def cross_validate(
    lineup: Lineup[AnyFit],
    trained: Trained[AnyFit],
    models: dict[ModelName, AnyFit],
    folds: list[Fold],
) -> dict[ModelName, Floats]:
    """Each model's held-out log-odds, fold after fold."""
    near = {name: model for name, model in models.items() if not name.rebalanced}
    work = partial(_score_fold, lineup, replace(trained, selector=None), near)
    scores = map_workers(work, list(enumerate(folds, 1)), trained.full.matrix.size)
    joined: dict[tuple[int, ...], Floats] = {}  # several names are often one model
    for name in models:
        if (key := tuple(id(fold[name]) for fold in scores)) not in joined:
            joined[key] = np.concatenate([fold[name] for fold in scores])
    return {name: joined[tuple(id(fold[name]) for fold in scores)] for name in models}


class Draw(NamedTuple):
    optimism: Floats
    terms: tuple[Term, ...]


# How much better a model does on the drawn rows, given second, than on the original ones.
Optimism = Callable[[AnyFit, Rows, Rows], Floats]


def _draw(
    procedure: Procedure[AnyFit], like: Trained[AnyFit], optimism: Optimism[AnyFit], index: int
) -> Draw | None:
    rows = like.rows
    rng = random_stream(procedure.seed, "bootstrap", index)
    drawn = rows.weighted(bootstrap_weights(rows.units, rng))
    if not has_both_outcomes(drawn):
        return None
    model = procedure.train(drawn, like).final
    return Draw(optimism(model, drawn, rows), model.encoding.terms)


def bootstrap(
    procedure: Procedure[AnyFit], trained: Trained[AnyFit], optimism: Optimism[AnyFit], draws: int
) -> list[Draw]:
    """Harrell's optimism in each draw that has both outcomes."""
    work = partial(_draw, procedure, replace(trained, selector=None), optimism)
    return [draw for draw in map_workers(work, range(draws), trained.full.matrix.size) if draw]
