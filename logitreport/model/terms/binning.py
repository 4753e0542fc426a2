"""A characteristic's bins and their weights of evidence. `classing` learns them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from logitreport.data.cells.levels import MISSING_LEVEL
from logitreport.data.cells.numbers import number_text
from logitreport.data.rows import Variable
from logitreport.model.expression import Expression, Node, choose, is_blank, less, one_of
from logitreport.stats.arrays import Floats, Ints, Values
from logitreport.stats.cuts import groups_at

ANY_NUMBER = "(any number)"


def bin_names(cuts: Sequence[float]) -> tuple[str, ...]:
    texts = [number_text(cut) for cut in cuts]
    inner = (f"{low}–<{high}" for low, high in pairwise(texts))
    return (f"<{texts[0]}", *inner, f"≥{texts[-1]}")


@dataclass(frozen=True)
class Binning:
    """A value that the fitting rows lacked is in the bin after the last, which has no evidence."""

    cuts: tuple[float, ...]
    of_levels: tuple[int, ...]  # a factor's: the bin of each level
    of_codes: tuple[tuple[float, int], ...]
    of_missing: int
    woe: tuple[float, ...] = ()
    information: tuple[float, ...] = ()
    shares: tuple[float, ...] = ()  # of the population that the fitting rows stand for

    @property
    def information_value(self) -> float:
        return sum(self.information)

    def bins(self, values: Values) -> Ints:
        if self.of_levels:
            return np.array([*self.of_levels, self.of_missing])[values.astype(np.intp, copy=False)]
        bins = groups_at(self.cuts, values)
        bins[np.isnan(values)] = self.of_missing
        for code, own in self.of_codes:
            bins[values == code] = own
        return bins

    def lookup(self, values: Values, by_bin: Sequence[float], otherwise: float = 0.0) -> Floats:
        return np.array([*by_bin, otherwise], dtype=float)[self.bins(values)]

    def expression(
        self, x: Node, levels: Sequence[str] | None, by_bin: Sequence[float]
    ) -> Expression:
        """`lookup`, for other languages."""
        cases: list[tuple[Node, int]] = [(is_blank(x), self.of_missing)]
        cases += [(one_of(x, [code]), own) for code, own in self.of_codes]
        cases += [(less(x, cut), own) for own, cut in enumerate(self.cuts)]
        for own in sorted(set(self.of_levels)):
            members = zip(levels or (), self.of_levels, strict=True)
            cases.append((one_of(x, [level for level, k in members if k == own]), own))
        found: Expression = None if self.of_levels else by_bin[len(self.cuts)]
        for condition, own in reversed(cases):
            found = choose(condition, by_bin[own], found) if own < len(by_bin) else found
        return found

    def members(self, variable: Variable) -> list[list[str]]:
        """What each bin holds: a range or levels, then any codes, then the missing values."""
        found: list[list[str]] = [[] for _ in range(len(self.woe) + 1)]
        for own, name in enumerate(bin_names(self.cuts) if self.cuts else ()):
            found[own].append(name)
        if not self.cuts and not self.of_levels:
            found[0].append(ANY_NUMBER)
        for level, own in zip(variable.levels or (), self.of_levels, strict=True):
            found[own] += [level] * (level != MISSING_LEVEL)
        for name, (_, own) in zip(variable.special_names, self.of_codes, strict=True):
            found[own].append(name)
        found[self.of_missing].append(MISSING_LEVEL)
        return found[:-1]
