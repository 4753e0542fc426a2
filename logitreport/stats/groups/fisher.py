"""Fisher's exact test for a table of any shape."""

import numpy as np
from scipy import special

from logitreport.stats.arrays import Floats, Ints

MOST_PARTIAL_TABLES = 600_000
SIMULATED_CELLS, FEWEST_DRAWS, MOST_DRAWS = 300_000, 2000, 50_000
# In log-probability: tables that tie with the one observed, and those too rare to add to it.
TIED, NEGLIGIBLE = 1e-7, 14.0


class _TooManyTables(Exception):
    pass


def _log_weight(cells: Ints) -> Floats:
    return np.asarray(-special.gammaln(cells + 1.0))


def _log_constant(rows: Ints, columns: Ints) -> float:
    """Added to a table's log-weight, it gives the log-probability under these margins."""
    return float(_log_weight(rows.sum()) - _log_weight(rows).sum() - _log_weight(columns).sum())


def _fillings(rows: Ints, columns: Ints, rarest: float) -> tuple[Ints, Floats]:
    """Every way to fill these columns: the row totals that it uses up, and its log-weight."""
    used, weight = np.zeros((1, len(rows)), dtype=np.int64), np.zeros(1)
    for done, total in enumerate(columns.tolist(), 1):
        left = np.full(len(used), total)
        for row in range(len(rows)):
            room = rows - used
            least = np.maximum(left - room[:, row + 1 :].sum(axis=1), 0)
            choices = np.minimum(left, room[:, row]) - least + 1
            if choices.sum() > MOST_PARTIAL_TABLES:
                raise _TooManyTables
            parent = np.repeat(np.arange(len(used)), choices)
            cell = np.arange(len(parent)) - (np.cumsum(choices) - choices - least)[parent]
            used, left = used[parent], left[parent] - cell
            weight = weight[parent] + _log_weight(cell)
            used[:, row] += cell
        margins = np.r_[columns[:done], rows.sum() - columns[:done].sum()]
        chance = weight + _log_weight(rows - used).sum(axis=1) + _log_constant(rows, margins)
        used, weight = used[chance > rarest], weight[chance > rarest]
    return used, weight


def _exact(table: Ints) -> float:
    """Each half of the columns is enumerated alone, and the halves meet on their row totals."""
    rows, columns = table.sum(axis=1), np.sort(table.sum(axis=0))[::-1]
    observed, constant = float(_log_weight(table).sum()), _log_constant(rows, columns)
    is_first = np.isin(np.arange(len(columns)) % 4, (0, 3))  # which evens out their sizes
    (used, first), (rest, second) = (
        _fillings(rows, columns[half], observed + constant - NEGLIGIBLE)
        for half in (is_first, ~is_first)
    )
    places = np.cumprod(np.r_[1.0, rows[:-2] + 1])  # the last row's total follows from the others
    if places[-1] * rows[-2] > 2.0**52:
        raise _TooManyTables
    own, partner = used[:, :-1] @ places, (rows - rest)[:, :-1] @ places
    # Sorted by meeting point and then by weight, the partners that count are one run.
    keys = np.sort(partner + 1j * second)
    starts = np.searchsorted(keys.real, own)
    ends = np.searchsorted(keys, own + 1j * (observed + TIED - first), "right")
    running = np.full(len(keys), -np.inf)
    for run in np.split(np.arange(len(keys)), np.flatnonzero(np.diff(keys.real)) + 1):
        running[run] = np.logaddexp.accumulate(keys.imag[run])
    counted = ends > starts
    return min(float(np.exp(first[counted] + running[ends[counted] - 1] + constant).sum()), 1.0)


def _simulated(table: Ints, rng: np.random.Generator) -> float:
    draws = int(np.clip(SIMULATED_CELLS // table.size, FEWEST_DRAWS, MOST_DRAWS))
    room, weight = np.repeat(table.sum(axis=1)[:, None], draws, axis=1), np.zeros(draws)
    for total in table.sum(axis=0).tolist():
        left, others = np.full(draws, total), room.sum(axis=0)
        for own in room:
            others -= own
            cell = rng.hypergeometric(own, others, left)
            own -= cell
            left -= cell
            weight += _log_weight(cell)
    return float(((weight <= _log_weight(table).sum() + TIED).sum() + 1) / (draws + 1))


def fisher_p(table: Ints, rng: np.random.Generator) -> tuple[float, bool]:
    """The chance of a table no likelier than this one, and whether that is exact or simulated."""
    table = table if len(table) <= table.shape[1] else table.T
    try:
        return _exact(table), True
    except _TooManyTables:
        return _simulated(table, rng), False
