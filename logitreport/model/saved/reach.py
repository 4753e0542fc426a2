"""How far from its training values a model may be applied."""

from dataclasses import dataclass

import numpy as np

from logitreport.data.cells.codes import which_look_like_codes
from logitreport.model.saved.record import SavedModel
from logitreport.spec.base import Limits
from logitreport.stats.arrays import Bools, Floats

# How far past the training range a value is scored, in widths of that range.
ANY_VALUE, SHORT_CODE, LONG_CODE = 1.0, 0.5, 0.1


def code_like(values: Floats) -> Bools:
    small_negative: Bools = (values < 0) & (values >= -9) & (values % 1 == 0)
    return which_look_like_codes(values) | small_negative


@dataclass(frozen=True)
class Reach:
    """The numbers from `low` to `high`, and unless that is `strict`, those not far from them."""

    low: float
    high: float
    described: str
    strict: bool = False
    logged: bool = False

    def excludes(self, values: Floats) -> Bools:
        outside: Bools = (values < self.low) | (values > self.high)
        if self.strict or not outside.any():
            return outside
        far = values[outside]
        beyond = np.maximum(self.low - far, far - self.high) / max(self.high - self.low, 1e-300)
        excluded = beyond > ANY_VALUE
        if self.logged:  # a number that is logged is one whose tail is long
            with np.errstate(all="ignore"):
                ratio = np.log(np.maximum(self.low / far, far / self.high))
            excluded = ratio > ANY_VALUE * np.log(self.high / self.low)
        coded = which_look_like_codes(far) & (
            beyond > np.where(abs(far) < 100, SHORT_CODE, LONG_CODE)
        )
        negative = code_like(far) & (far < 0) & (self.low >= 0)
        outside[outside] = excluded | coded | negative
        return outside


def _from_spread(model: SavedModel, name: str) -> Reach | None:
    """Format 1 kept no range, but no row of n lies over √n standard deviations from the mean."""
    rows = sum(model.baselines[name].counts)
    for coding in model.encoding.codings:
        if coding.variable == name and coding.levels is None:
            ends = coding.centres[0] + np.array([-1, 1]) * coding.scales[0] * np.sqrt(rows)
            low, high = np.exp(ends.clip(-600, 600)) if coding.term.logged else ends
            return Reach(low, high, "far outside the training values", strict=True)
    return None


def reach_of(model: SavedModel, name: str, allowed: Limits | None) -> Reach | None:
    if allowed is not None:
        low = -np.inf if allowed.min is None else allowed.min
        high = np.inf if allowed.max is None else allowed.max
        return Reach(low, high, "outside its score_range", strict=True)
    baseline = model.baselines[name]
    if baseline.extent is None:
        return _from_spread(model, name)
    low, high = baseline.extent
    if (low, high) == (0, 1) and baseline.cuts == (0,) and baseline.mean is not None:
        share_of_ones = baseline.counts[1] / sum(baseline.counts[:2])
        if np.isclose(baseline.mean, share_of_ones):
            return Reach(low, high, "but training had only 0 and 1", strict=True)
    logged = any(coding.term.logged for coding in model.encoding.codings_of.get(name, ()))
    return Reach(low, high, f"far outside the training range of {low:g} to {high:g}", logged=logged)
