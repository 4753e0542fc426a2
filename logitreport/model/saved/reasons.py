"""What each predictor adds to a row's log-odds, and which of them add most."""

import numpy as np

from logitreport.errors import InputError
from logitreport.model.saved.record import SavedModel
from logitreport.stats.arrays import Floats, Values

MOST_REASONS = 100
ROUNDING = 1e-9  # a rise in log-odds below this is none


def reason_columns(count: int) -> list[str]:
    if not isinstance(count, int | np.integer) or not 0 <= count <= MOST_REASONS:
        raise InputError(f"reasons: {count!r} is not a whole number from 0 to {MOST_REASONS}.")
    return [f"reason_{rank}" for rank in range(1, count + 1)]


def _weights(model: SavedModel, log_odds: Floats) -> Floats:
    """Each column's coefficient in the log-odds to explain: (1 or rows, columns)."""
    classes, beta = model.outcome.classes, model.beta
    if classes is None or classes.ordered or len(classes) == 2:  # every split has the same slopes
        return beta.reshape(len(beta), -1)[:, :1].T
    # The predicted class against the runner-up, which doesn't depend on the reference class.
    by_class = np.vstack([np.zeros(len(beta)), beta.T])
    ranked = np.argsort(-model.chances(log_odds), axis=1, kind="stable")
    return np.asarray(by_class[ranked[:, 0]] - by_class[ranked[:, 1]])


def contributions(model: SavedModel, x: Floats, log_odds: Floats) -> Floats:
    """(rows, predictors): the log-odds that each adds, above what it added on average in training.

    A term of several predictors is shared equally among them.
    """
    encoding, weights = model.encoding, _weights(model, log_odds)
    # A file without the means has columns that were centred in training, products apart.
    means = model.training_means or np.zeros(x.shape[1])
    places = {name: place for place, name in enumerate(encoding.variables)}
    found = np.zeros((len(places), len(x)))
    for term, block in encoding.blocks.items():
        added = sum((x[:, k] - means[k]) * weights[:, k] for k in block)
        for name in (names := set(term.variables)):
            found[places[name]] += added / len(names)
    return found.T


def leading(names: list[str], added: Floats, count: int) -> Values:
    """(rows, count): the predictors that add most, then None. Ties go by the model's order."""
    order = np.argsort(-added, axis=1, kind="stable")[:, :count]
    raises = np.take_along_axis(added, order, axis=1) > ROUNDING
    found = np.full((len(added), count), None)
    found[:, : order.shape[1]] = np.array([*names, None])[np.where(raises, order, -1)]
    return found
