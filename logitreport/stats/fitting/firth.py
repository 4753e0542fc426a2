"""The binomial deviance with Firth's penalty: minus the log-determinant of the information."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from logitreport.stats.arrays import Floats, map_threads, sigmoid
from logitreport.stats.fitting.binomial import Binomial
from logitreport.stats.fitting.leverage import leverage_work, log_determinant_and_leverage
from logitreport.stats.fitting.likelihood import Expansion, Likelihood
from logitreport.stats.matrix import whole_gram

AT_ONCE_CELLS = 2_000_000


@dataclass(frozen=True, eq=False)
class FirthLikelihood(Binomial):
    """A smaller model from `keeping` has its own penalty."""

    penalised: ClassVar[bool] = True

    def along(self, basis: Floats) -> Likelihood:
        """Under the whole model's penalty, as logistf's tests are."""
        return Likelihood.along(self, basis)

    def thinned(self) -> None:
        """The penalty doesn't shrink with the rows, so fewer of them are no guide."""

    def change_bounds(self, beta: Floats, steps: Floats, rough: bool) -> tuple[Floats, Floats]:
        return Likelihood.change_bounds(self, beta, steps, rough)

    def evaluate_each(self, betas: Floats, weights: Floats) -> tuple[Floats, Floats]:
        return Likelihood.evaluate_each(self, betas, weights)

    def trusted_step(self, step: Floats, here: Expansion) -> Floats:
        """The penalty is far from quadratic in the rows that it rests on."""
        assert here.leverage is not None
        return step / max(float((here.leverage * (self.x @ step) ** 2).max()) ** 0.5 / 3, 1)

    @property
    def profile_work(self) -> float:
        return leverage_work(self.x) * self.width

    def _penalties(
        self, betas: Floats, information: Floats | None = None
    ) -> tuple[Floats, Floats, Floats]:
        """For each of `betas`: the penalty, what it adds to the score, and the leverages."""
        miss, inverse, _ = self._miss(betas, self.x, slice(None))
        found = map_threads(
            lambda variance: log_determinant_and_leverage(self.x, variance, information),
            np.ascontiguousarray(miss / inverse * self.w),
            leverage_work(self.x) / 2 * (len(betas) > 1),
        )
        leverage = np.array([h for _, h in found])
        scores = (leverage * (0.5 - miss) * self.sign) @ self.x
        return np.array([value for value, _ in found]), scores, leverage

    def expand(self, beta: Floats) -> Expansion:
        plain = super().expand(beta)
        penalty, score, leverage = self._penalties(beta[None], plain.information)
        deviance = float(plain.deviance - penalty[0])
        return Expansion(deviance, plain.score + score[0], plain.information, leverage[0])

    def evaluate(self, betas: Floats) -> tuple[Floats, Floats]:
        deviance, score = super().evaluate(betas)
        step = max(AT_ONCE_CELLS // len(self.y), 1)
        for start in range(0, len(betas), step):
            part = slice(start, start + step)
            penalties, adjustments, _ = self._penalties(betas[part])
            deviance[part] -= penalties
            score[part] += adjustments
        return deviance, score

    def reported_information(self, beta: Floats) -> Floats:
        """The information with each row's leverage added to its weight, as logistf reports."""
        leverage = self._penalties(beta[None])[2][0]
        return Binomial(self.x, self.y, self.w + leverage, self.offset).expand(beta).information

    def penalty_meat(self, beta: Floats) -> Floats:
        """What half an event and half a non-event for each unit of leverage add to a sandwich."""
        leverage, p = self._penalties(beta[None])[2][0], sigmoid(self.log_odds(beta))
        return whole_gram(self.x, leverage * (p**2 + (1 - p) ** 2) / 2)
