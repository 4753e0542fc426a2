"""The values at which predictors are held, and the rows and values that charts draw."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from logitreport.data.rows import Rows, Variable
from logitreport.model.fitting import Fitted
from logitreport.sections.study.landmarks import Landmarks
from logitreport.stats.arrays import Ints, Values
from logitreport.stats.fitting.estimates import Estimates

# Charts show this many rows as points. Every statistic uses all of them.
MOST_POINTS = 1500
# A figure has a panel for each of so many predictors. Of more, it draws a choice.
MOST_PANELS, CHOSEN_PANELS = 100, 48


def panelled(names: Collection[str], rank: Callable[[str], float]) -> list[str]:
    """The predictors to draw, in their own order. The lowest ranks are chosen, and NaN last."""
    if len(names) <= MOST_PANELS:
        return list(names)
    chosen = np.argsort([rank(name) for name in names], kind="stable")[:CHOSEN_PANELS]
    return [name for index, name in enumerate(names) if index in chosen]


@dataclass(frozen=True)
class Held:
    usual: dict[str, float]
    at_median: list[str]  # numbers with no finite coefficient, whose mean would predict 0 or 1

    @classmethod
    def of(cls, landmarks: Mapping[str, Landmarks], final: Fitted, estimates: Estimates) -> "Held":
        finite = estimates.estimable(np.eye(final.parameters))
        unbounded = (term for term, block in final.blocks.items() if not finite[block].all())
        names = dict.fromkeys(name for term in unbounded for name in term.variables)
        at_median = [name for name in names if landmarks[name].cuts is not None]
        usual = {n: m.median if n in at_median else m.usual for n, m in landmarks.items()}
        return cls(usual, at_median)

    def settings(
        self, count: int, varied: Mapping[str, Values | float], names: Iterable[str]
    ) -> dict[str, Values]:
        """`count` rows that hold these predictors at their usual values, except those varied."""
        values = {**self.usual, **varied}
        return {n: np.full(count, values[n], float) for n in names}


@dataclass(frozen=True)
class Plotted:
    variables: Mapping[str, Variable]
    landmarks: Mapping[str, Landmarks]
    seed: int

    def values(self, rows: Rows, name: str) -> Values:
        """NaN for codes and wild values."""
        marks, values = self.landmarks[name], self.variables[name].measured(rows.columns[name])
        if marks.bulk is None or marks.bulk == marks.extent:
            return values
        return np.where(values == values.clip(*marks.bulk), values, np.nan)

    def rows(self, rows: Rows) -> Ints:
        """Weighted rows are drawn in proportion, so the cloud is fair."""
        rng = np.random.default_rng(self.seed)
        if (rows.w == 1).all():
            return np.sort(rng.choice(len(rows), min(len(rows), MOST_POINTS), replace=False))
        return rng.choice(len(rows), min(round(rows.total), MOST_POINTS), p=rows.w / rows.total)
