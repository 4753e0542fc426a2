"""Performance over k classes: each against the rest, the k-by-k table, and their averages."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property, partial

import numpy as np

from logitreport.stats.arrays import Floats, Ints, Values
from logitreport.stats.classes import Classes
from logitreport.stats.metrics.classification import CellTable
from logitreport.stats.metrics.scored import (
    Metric,
    Scored,
    auc,
    calibration_metrics,
    mean_metric,
    wald_metric,
)


@dataclass(frozen=True, eq=False)
class ClassScored(Scored):
    """`log_odds` and `p` have a column for each class. The AUC is the mean of the classes'."""

    classes: Classes = field(kw_only=True)
    usual_shares: Floats | None = field(default=None, kw_only=True)  # that chances are set against

    @cached_property
    def predicted(self) -> Ints:
        chances = self.p if self.usual_shares is None else self.p / self.usual_shares
        return np.asarray(chances.argmax(axis=1))

    @cached_property
    def each(self) -> list[Scored]:
        """Each class against the rest."""
        return [
            Scored(
                (self.y == k) * 1.0,
                np.ascontiguousarray(self.log_odds[:, k]),
                self.sampling,
                self.fold,
                refit_shift=None if self.refit_shift is None else self.refit_shift[:, k],
                share=self.share,
            )
            for k in range(len(self.classes))
        ]

    @cached_property
    def _ranked(self) -> list[Scored]:
        return [own for own in self.each if own.pairs]

    @cached_property
    def auc(self) -> float:
        return float(np.mean([own.auc for own in self._ranked])) if self._ranked else np.nan

    @cached_property
    def auc_influence(self) -> Floats:
        total = sum((own.auc_influence for own in self._ranked), np.zeros(len(self.y)))
        return total / max(len(self._ranked), 1)

    @property
    def size_near_one(self) -> float:
        return min(own.size_near_one for own in self._ranked)

    def errors(self) -> tuple[Floats, Floats]:
        """Each row's Brier score, which is half its sum over classes, and its log loss."""
        labels = self.y.astype(np.intp)
        own = self.log_odds[np.arange(len(labels)), labels]
        squares = ((np.eye(len(self.classes))[labels] - self.p) ** 2).sum(axis=1)
        return squares / 2, np.logaddexp(0, np.minimum(-own, 36))

    def overlap_factor(self, log_odds: Floats, refit_shift: Floats | None) -> float:
        if refit_shift is None:
            return 1.0
        pairs = zip(self.each, log_odds.T, refit_shift.T, strict=True)
        return float(np.mean([own.overlap_factor(*columns) for own, *columns in pairs]))


def concordance(scored: ClassScored, level: float) -> Metric:
    """Harrell's c: how often, of two rows in different classes, the higher is ranked higher."""
    highest, value, total = scored.each[-1], 0.0, 0.0
    influence = np.zeros(len(scored.y))
    for k in range(1, len(scored.classes)):
        rows = np.flatnonzero(scored.y <= k)
        own = replace(highest, y=(scored.y == k) * 1.0).take(rows)
        if pairs := own.pairs if len(rows) else 0:
            influence[rows] += own.auc_influence * pairs
            value, total = value + own.auc * pairs, total + pairs
    if not total:
        return Metric(np.nan, reason="one_class")
    factor = highest.overlap_factor(highest.log_odds, highest.refit_shift)
    variance = scored.sampling.variance(influence / total) * factor
    return wald_metric(value / total, variance, scored, level, (0, 1))


def class_probability_metrics(scored: ClassScored, level: float) -> dict[str, Metric]:
    brier, log_loss = (mean_metric(own, scored, level) for own in scored.errors())
    return {
        "auc": auc(scored, level),
        **({"concordance": concordance(scored, level)} if scored.classes.ordered else {}),
        "brier": brier,
        "log_loss": log_loss,
    }


def _kappa(disagreement: Floats, table: Values) -> Values:
    expected = table.sum(axis=1)[:, None] * table.sum(axis=0) / table.sum(axis=(0, 1))
    seen, by_chance = (np.tensordot(disagreement, own) for own in (table, expected))
    return np.asarray(1 - seen / by_chance)


def _rates(table: Values) -> tuple[Values, Values, Values]:
    """Each class's precision, sensitivity and F1."""
    hits, observed, predicted = (
        np.einsum("kk...->k...", table),
        table.sum(axis=1),
        table.sum(axis=0),
    )
    return hits / predicted, hits / observed, 2 * hits / (observed + predicted)


class ClassTable(CellTable):
    """Observed classes down, and predicted ones across. Averages are of the classes observed."""

    def __init__(self, scored: ClassScored, level: float) -> None:
        self._of_classes, self._count = scored, len(scored.classes)
        cell = scored.y.astype(np.intp) * self._count + scored.predicted
        super().__init__(scored, cell, self._count**2, level)
        self._grid = np.arange(self._count**2).reshape(self._count, -1)
        self._present = self.cells[self._grid].any(axis=1)

    def _of_table(self, formula: Callable[[Values], Values], lowest: float, reason: str) -> Metric:
        return self._smooth(lambda *cells: formula(np.array(cells)[self._grid]), lowest, reason)

    def _mean(self, which: int, table: Values) -> Values:
        return np.asarray(_rates(table)[which][self._present].mean(axis=0))

    def of_class(self, k: int) -> dict[str, Metric]:
        grid, scored = self._grid, self._of_classes.each[k]
        others = np.delete(grid, k, axis=0)
        return {
            "precision": self._share([grid[k, k]], [*grid[:, k]], "class_never_predicted"),
            "sensitivity": self._share([grid[k, k]], [*grid[k]], "class_absent"),
            "specificity": self._share(
                [*np.delete(others, k, axis=1).flat], [*others.flat], "one_class"
            ),
            "f1": self._of_table(lambda table: _rates(table)[2][k], 0, "class_absent"),
            "prevalence": self._share([*grid[k]], [*grid.flat], "no_rows"),
            "auc": auc(scored, self._level),
            **calibration_metrics(scored, self._level),
        }

    def metrics(self) -> dict[str, Metric]:
        def f1_of_means(table: Values) -> Values:
            precision, sensitivity = self._mean(0, table), self._mean(1, table)
            return np.asarray(2 * precision * sensitivity / (precision + sensitivity))

        apart = abs(np.subtract.outer(*[np.arange(self._count, dtype=float)] * 2))
        kappas = {"kappa": np.sign(apart)}
        kappas |= {"weighted_kappa": apart**2} if self._of_classes.classes.ordered else {}
        means = ("macro_precision", "macro_sensitivity", "macro_f1")
        return {
            "accuracy": self._share([*self._grid.diagonal()], [*self._grid.flat], "no_rows"),
            "no_information_rate": Metric(
                float(self.cells[self._grid].sum(axis=1).max() / self.cells.sum())
            ),
            **{
                n: self._of_table(partial(_kappa, own), -1, "one_class")
                for n, own in kappas.items()
            },
            **{
                name: self._of_table(partial(self._mean, which), 0, "class_never_predicted")
                for which, name in enumerate(means)
            },
            "f1_of_means": self._of_table(f1_of_means, 0, "class_never_predicted"),
        }
