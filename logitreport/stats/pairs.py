"""The evidence for adding the products of two sets of columns to a fit, without fitting them.

Shapes: n rows, and k columns in a set, which are whitened as their prior has it.
"""

from collections.abc import Callable, Sequence
from itertools import combinations

import numpy as np

from logitreport.stats.arrays import Floats, Ints, over_blocks

SCREENED_VARIANCES = np.array([0.003, 0.01, 0.03, 0.1, 0.3, 1.0])[:, None]


def _log_bayes_factor(score: Floats, information: Floats) -> float:
    """At the best of a few variances."""
    sizes, axes = np.linalg.eigh(information)
    spread = SCREENED_VARIANCES * np.maximum(sizes, 0)
    gains = (score @ axes) ** 2 * SCREENED_VARIANCES / (1 + spread) - np.log1p(spread)
    return float(gains.sum(axis=1).max() / 2)


def _own_products(sizes: Sequence[int]) -> tuple[Ints, Ints, list[Ints]]:
    """The two columns of each distinct product within a set, and each set's (k, k) products."""
    products: dict[tuple[int, int], int] = {}
    places = [
        [[products.setdefault((min(a, b), max(a, b)), len(products)) for b in own] for a in own]
        for own in np.split(np.arange(sum(sizes)), np.cumsum(sizes)[:-1])
    ]
    left, right = np.array(list(products)).T
    return left, right, [np.array(own) for own in places]


def pair_evidence(
    sets: Sequence[Floats],
    misses: Floats,
    curvatures: Floats,
    design_effect: Callable[[Floats, Floats], float],
) -> dict[tuple[int, int], float]:
    """The log Bayes factor of each pair of `sets` (k, n), by the score.

    An entry of a pair's information sums two columns of one set times two of the other, so one
    pass over the products within sets gives that of every pair.
    """
    if len(sets) < 2:
        return {}
    sizes, columns, roots = [len(own) for own in sets], np.concatenate(sets), np.sqrt(curvatures)
    left, right, places = _own_products(sizes)

    def work(rows: slice) -> Floats:
        products = columns[left, rows] * (columns[:, rows] * roots[rows])[right]
        return np.asarray(products @ products.T)

    moments, scores = over_blocks(work, len(misses), len(left)), columns * misses @ columns.T
    ends, found = np.cumsum([0, *sizes]), {}
    for a, b in combinations(range(len(sets)), 2):
        score = scores[ends[a] : ends[a + 1], ends[b] : ends[b + 1]].ravel()
        information = moments[places[a][:, None, :, None], places[b][None, :, None, :]]
        effect = design_effect(sets[a], sets[b])
        found[a, b] = _log_bayes_factor(
            score / effect, information.reshape(len(score), -1) / effect
        )
    return found
