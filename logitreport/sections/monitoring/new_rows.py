"""Drift and performance of a saved model on new rows, period by period."""

import numpy as np

from logitreport.data.cells.inference import Cells
from logitreport.data.cells.levels import MISSING_LEVEL
from logitreport.data.periods import Period
from logitreport.data.rows import Variable, without_codes
from logitreport.errors import InputError, shown
from logitreport.model.saved.reach import code_like
from logitreport.model.saved.record import Baseline, SavedModel
from logitreport.model.saved.scoring import Scorer, Scores
from logitreport.sections.monitoring.drift import (
    BANDS,
    FALSE_ALARMS,
    Drift,
    MeanScore,
    Moved,
    PeriodResult,
    Unusable,
)
from logitreport.sections.monitoring.grades import GradeRate, grade_rates
from logitreport.sections.monitoring.shifts import Shifts
from logitreport.sections.study.performance import Measurer
from logitreport.stats.arrays import Floats, Ints, Values, weighted_mean
from logitreport.stats.metrics import drift
from logitreport.stats.metrics.many_classes import ClassScored
from logitreport.stats.metrics.scored import Scored
from logitreport.stats.uncertainty import Sampling, critical_value

FEW_MISSING_OUTCOMES = 0.05  # up to this share of a period's rows, it counts as complete
POOLED_SHARE = 2  # the periods together may raise half as many false alarms as they do apart
FEWEST_FOR_A_MEAN = 30  # independent rows, before their spread can set its limits


def _moved(
    baseline: Baseline, variable: Variable | None, now: Floats, unusable: dict[Unusable, float]
) -> Moved:
    """`now` has the new rows' shares. The last group is told apart by why rows are in it."""
    before = np.array(baseline.counts) / sum(baseline.counts)
    most = int(np.argmax(abs(now - before) + 1e-9 * now))
    shares, cuts = (float(before[most]), float(now[most])), baseline.cuts or ()
    if most == len(now) - 1:
        earlier = {"missing": float(before[-1])}
        kind = max(unusable, key=lambda kind: abs(unusable[kind] - earlier.get(kind, 0.0)))
        return Moved(kind, earlier.get(kind, 0.0), unusable[kind])
    if variable is not None and variable.levels is not None:
        return Moved("level", *shares, variable.levels[most])
    if variable is not None and most > len(cuts):
        return Moved("level", *shares, variable.special_names[most - len(cuts) - 1])
    ends = (None, *cuts, None)
    return Moved("range", *shares, None, ends[most], ends[most + 1])


class NewRows:
    """New rows with their scores, and their outcomes and weights where they have them."""

    def __init__(self, scorer: Scorer, cells: Cells, scores: Scores) -> None:
        self.model: SavedModel = scorer.model
        self.scores, self.spec, self._scorer, self._cells = scores, scorer.spec, scorer, cells
        self.w = np.ones(len(cells.table))
        weights = self._numbers(self.spec.weights.column) if self.spec.weights else None
        self.counted = weights is None or self.spec.counted
        if weights is not None:
            if not np.nansum(weights):
                raise InputError(
                    f"{cells.table.name}: no row has a weight. Fill the column or remove it."
                )
            self.w = np.nan_to_num(weights)
            self.w = self.w if self.counted else self.w / self.w.mean()
        self.by_class = self._outcomes()
        names = (
            cells.table.find(name) for name in self.spec.cluster or filter(None, [self.spec.id])
        )
        codes = [cells.labels(name, scorer.rules(name)).values for name in names if name]
        groups = (
            np.unique(np.array(codes), axis=1, return_inverse=True)[1].ravel() if codes else None
        )
        self.cluster = groups if groups is not None and groups.max() + 1 < len(groups) else None
        self._shifts = Shifts(scorer, scores, self.w)
        marks = scorer.points_and_grades(scores)
        self._points = marks[0] if marks else None
        self._grades = marks[1] if marks else None

    @property
    def _score(self) -> Variable | None:
        classes = self.model.outcome.classes
        return Variable("", "", classes.names) if classes else None

    def _numbers(self, name: str) -> Floats | None:
        if (own := self._cells.table.find(name)) is None:
            return None
        values: Floats = self._cells.numeric(own, self._scorer.rules(name)).values
        if (values < 0).any():
            raise self._cells.table.error(
                own, "weights and counts can't be negative.", int(np.argmax(values < 0))
            )
        return values

    def _outcomes(self) -> Floats:
        """Each row's weight on each class, or NaN."""
        outcome, table = self.model.outcome, self._cells.table
        unknown = np.full((len(table), len(outcome.names)), np.nan)
        if outcome.counts:
            events, others = self._numbers(outcome.event[0]), self._numbers(outcome.non_event[0])
            if events is None or others is None:
                return unknown
            self.w = np.nan_to_num(events + others, nan=1.0)
            return np.column_stack([others, events])
        if (name := table.find(outcome.name)) is None:
            return unknown
        column = self._scorer.labels(
            self._cells, outcome.name, [value for own in outcome.values for value in own]
        )
        y, strange = outcome.code(column)
        if strange:
            known = "not a class" if outcome.classes else "neither the event nor the non-event"
            raise table.error(
                name,
                f"{shown((column.levels or ())[strange[0]])} is {known} that the model was "
                "trained on. Leave unknown outcomes empty.",
                column.first_row(strange[0]),
            )
        is_class = y[:, None] == np.arange(len(outcome.names))
        return np.asarray(np.where(np.isnan(y), np.nan, self.w)[:, None] * is_class)

    def _drift(
        self, baseline: Baseline, values: Values, rows: Ints, alpha: float, name: str = ""
    ) -> Drift:
        w, expected = self.w[rows], np.array(baseline.counts)
        if not w.sum():
            return Drift()
        values = values[rows]
        groups = baseline.groups(values)
        observed = np.bincount(groups, w, minlength=len(expected)).astype(float)
        psi, limit = drift.psi(expected, observed), drift.chance_limit(expected, observed, alpha)
        if self.cluster is not None or not self.counted:  # such rows say less than their number
            limit *= drift.design_effect(
                groups, w, None if self.cluster is None else self.cluster[rows]
            )
        variable = self.model.variables.get(name)
        gaps = [-1]
        if (
            variable
            and self.spec.missing.kind == "impute"
            and MISSING_LEVEL in (variable.levels or ())
        ):
            gaps.append((variable.levels or ()).index(MISSING_LEVEL))
        far = (
            self.scores.outside[name][rows]
            if name in self.scores.outside
            else np.full(len(w), np.nan)
        )
        far_values, far_rows = np.unique(far[~np.isnan(far)], return_counts=True)
        missing, new = (
            weighted_mean(marked[name][rows], w) if name else 0.0
            for marked in (self.scores.missing, self.scores.new)
        )
        outside = weighted_mean(~np.isnan(far), w)
        # A factor's level for missing values is a group of its own, so they aren't in the last.
        unusable: dict[Unusable, float] = {
            "missing": missing * (len(gaps) == 1),
            "new": new,
            "outside": outside,
        }
        amounts = without_codes(values, baseline.special)
        seen = ~np.isnan(amounts) & (baseline.cuts is not None)
        return Drift(
            psi=psi,
            chance_limit=limit,
            band="large" if psi > BANDS[1] else "moderate" if psi > BANDS[0] else "stable",
            alarm=psi > max(limit, BANDS[0]),
            missing_rate=missing,
            missing_rate_in_training=float(expected[gaps].sum() / expected.sum()),
            new_rate=new,
            outside_rate=outside,
            outside_value=float(far_values[far_rows.argmax()]) if len(far_values) else None,
            outside_codes=int(far_rows @ code_like(far_values)),
            mean=weighted_mean(amounts[seen], w[seen]),
            mean_in_training=baseline.mean,
            moved=_moved(baseline, variable or self._score, observed / observed.sum(), unusable),
        )

    def _sampling(self, rows: Ints, w: Floats) -> Sampling:
        return Sampling(w, self.counted, None if self.cluster is None else self.cluster[rows])

    def _with_outcomes(self, rows: Ints) -> tuple[Ints, Scored] | None:
        """A row of counts comes once for each of its outcomes."""
        index, y = np.nonzero(self.by_class[rows] > 0)
        if not len(index):
            return None
        rows, classes = rows[index], self.model.outcome.classes
        sampling, log_odds = (
            self._sampling(rows, self.by_class[rows, y]),
            self.scores.log_odds[rows],
        )
        scored = Scored(y * 1.0, log_odds, sampling)
        if classes is not None:
            scored = ClassScored(y * 1.0, classes.against_rest(log_odds), sampling, classes=classes)
        return rows, scored

    def _grade_rates(self, rows: Ints, scored: Scored, periods: int) -> list[GradeRate]:
        if self._grades is None:
            groups = self.model.score_baseline.groups(scored.p)
        else:
            groups = self._grades[rows].astype(np.intp) - 1
        return grade_rates(self.model, scored, groups, periods)

    def _mean_score(self, rows: Ints, risks: Floats, periods: int) -> MeanScore | None:
        baseline, w = self.model.score_baseline, self.w[rows]
        if baseline.mean is None or not w.sum():
            return None
        values, before = risks, baseline.mean
        if self._points is not None:
            values, before = self._points[rows], self._shifts.points_in_training
        mean, sampling = weighted_mean(values, w), self._sampling(rows, w)
        if sampling.size < FEWEST_FOR_A_MEAN:
            return MeanScore(mean, before, np.nan, np.nan)
        # The training mean has an error too, taken to be that of as many rows like these.
        variance = sampling.variance((values - mean) / w.sum())
        variance *= 1 + w.sum() / sum(baseline.counts)
        margin = critical_value(1 - FALSE_ALARMS / periods) * float(np.sqrt(variance))
        lowest, highest = (0.0, 1.0) if self._points is None else (-np.inf, np.inf)
        return MeanScore(mean, before, max(before - margin, lowest), min(before + margin, highest))

    def together(self, periods: list[Period]) -> list[GradeRate]:
        """Each grade and then all rows, over several periods, which show a small, lasting gap."""
        if len(periods) < 2 or self.model.outcome.classes:
            return []
        rows = np.concatenate([own.rows for own in periods])
        judged = self._with_outcomes(rows[self.scores.scored[rows]])
        return self._grade_rates(*judged, POOLED_SHARE) if judged else []

    def period(self, period: Period, periods: int) -> PeriodResult:
        model, rows, classes = self.model, period.rows, self.model.outcome.classes
        scored = rows[self.scores.scored[rows]]
        p, w = model.chances(self.scores.log_odds[scored]), self.w[scored]
        score = np.zeros(len(self.w), dtype=np.intp if classes else float)
        score[scored] = model.predicted(p) if classes else p[:, 0]
        means = [weighted_mean(own, w) for own in p.T]
        alpha = FALSE_ALARMS / periods / (len(model.baselines) + 1)
        missing = int(np.isnan(self.by_class[rows]).any(axis=1).sum())
        arrived = missing <= FEW_MISSING_OUTCOMES * len(rows)
        complete = arrived if period.mature is None else period.mature
        performance, rates = None, []
        if complete and (judged := self._with_outcomes(scored)):
            performance = Measurer(self.spec.model.level).at(judged[1], model.threshold or 0.0)
            rates = [] if classes else self._grade_rates(*judged, periods)
        return PeriodResult(
            rows=len(rows),
            rows_scored=len(scored),
            unscored=1 - len(scored) / len(rows),
            mean_risk=np.nan if classes else means[0],
            predicted_events=np.nan if classes else weighted_mean(model.predicted(p), w),
            outcomes_complete=performance is not None,
            score=self._drift(model.score_baseline, score, scored, alpha),
            predictors={
                name: self._drift(baseline, self.scores.columns[name], rows, alpha, name)
                for name, baseline in model.baselines.items()
            },
            performance=performance,
            mean_probabilities=dict(zip(classes.names, means, strict=True)) if classes else None,
            outcomes_missing=missing,
            mean_score=None if classes else self._mean_score(scored, p[:, 0], periods),
            shifts=self._shifts.of(scored),
            grades=rates[:-1] or None,
            all_grades=rates[-1] if rates else None,
        )
