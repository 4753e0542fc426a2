"""Which rows and columns were used, and how each predictor differs by outcome."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np

from logitreport.data.dataset import Account
from logitreport.data.outcome import Outcome
from logitreport.data.rows import Rows, Variable
from logitreport.plain import PAGE_ONLY, count
from logitreport.sections.study import Study, once
from logitreport.stats.arrays import Floats, Ints, map_threads
from logitreport.stats.distribution import Distribution
from logitreport.stats.ranking import Ranking

LEAKAGE_AUC = 0.95
PAIRED_PREDICTORS = 4
MISSING_CODES = {sign * (10**digits - 1) for sign in (-1, 1) for digits in range(2, 9)} | {-9}


@dataclass(frozen=True)
class Numbers:
    mean: float
    sd: float
    median: float
    q1: float
    q3: float
    missing: float


@dataclass(frozen=True)
class Level:
    non_events: float
    events: float
    share_of_non_events: float
    share_of_events: float


@dataclass(frozen=True)
class Histogram:
    edges: Floats
    non_events: Floats
    events: Floats


@dataclass(frozen=True)
class Description:
    auc: float
    non_events: Numbers | None = None
    events: Numbers | None = None
    levels: dict[str, Level] | None = None
    whole: bool = field(default=False, metadata=PAGE_ONLY)
    binary: bool = field(default=False, metadata=PAGE_ONLY)  # only 0 and 1
    histogram: Histogram | None = field(default=None, metadata=PAGE_ONLY)


@dataclass(frozen=True)
class Sample:
    n: float
    events: float


@dataclass(frozen=True)
class Pairs:
    names: list[tuple[str, str]]
    points: dict[str, list[Floats]]  # for non-events, then events
    sampled: bool


@dataclass(frozen=True)
class Data:
    account: Account = field(metadata={"inline": True})
    outcome: Outcome
    event: str
    n: float
    events: float
    event_rate: float
    weights: str | None
    cluster_columns: list[str]
    clusters: int | None
    samples: dict[str, Sample]
    variables: dict[str, Variable]
    predictors: dict[str, Description]
    pairs: Pairs = field(metadata=PAGE_ONLY)


def _numbers(seen: Distribution, total: float) -> Numbers:
    q1, median, q3 = seen.quantile([0.25, 0.5, 0.75]).tolist()
    return Numbers(seen.mean, seen.sd, median, q1, q3, count(total - seen.total))


def _histogram(sides: list[Distribution], low: float, high: float, whole: bool) -> Histogram:
    if whole:
        width = np.ceil((high - low + 1) / 20)
        edges = np.arange(np.floor(low) - 0.5, high + width, width)
    else:
        edges = np.linspace(low, high if high > low else low + 1, 19)
    return Histogram(edges, *(side.counts(edges[1:-1]) / max(side.total, 1e-9) for side in sides))


def _suspect_code(sides: list[Distribution]) -> float | None:
    """An end value such as 999 that lies further from the rest than they spread."""
    ends = np.concatenate([side.values[[0, -1]] for side in sides if side.total] or [np.empty(0)])
    for code in MISSING_CODES.intersection(ends.tolist()):
        rest = np.concatenate([side.distinct[side.distinct != code] for side in sides])
        if len(np.unique(rest[:1000])) > 1 and abs(rest - code).min() > 2 * np.ptp(rest):
            return code
    return None


def _describe(
    study: Study, variable: Variable, by_outcome: Sequence[tuple[Ints, Floats]]
) -> tuple[Description, float | None]:
    rows, name = study.dataset.rows, variable.name
    values, marks = rows.columns[name], study.landmarks[name]
    binary = variable.levels is None and marks.values == (0, 1)
    if variable.levels is not None or (binary and ((values == 0) | (values == 1)).all()):
        names = variable.levels or ("0", "1")
        size, codes = len(names), values.astype(np.intp)
        others, events = (np.bincount(codes, rows.w * (rows.y == y), size) * 1.0 for y in (0, 1))
        levels = {
            level: Level(count(a), count(b), a / others.sum(), b / events.sum())
            for level, a, b in zip(names, others.tolist(), events.tolist(), strict=True)
            if a + b
        }
        rate = np.tile(events / np.maximum(events + others, 1e-300), 2)
        auc = Ranking(np.repeat([0.0, 1.0], size), rate, np.r_[others, events]).auc
        return Description(auc, levels=levels, binary=binary), None
    sides = [Distribution(rows.columns[name][index], w) for index, w in by_outcome]
    summaries = [_numbers(side, w.sum()) for side, (_, w) in zip(sides, by_outcome, strict=True)]
    whole = not any((side.distinct[:200] % 1).any() for side in sides)
    histogram = _histogram(sides, marks.low, marks.high, whole)
    auc = sides[1].chance_above(sides[0])
    description = Description(auc, summaries[0], summaries[1], None, whole, binary, histogram)
    return description, _suspect_code(sides)


def _pairs(study: Study, predictors: dict[str, Description]) -> Pairs:
    rows = study.dataset.rows
    spread = [n for n, d in predictors.items() if d.histogram and not study.landmarks[n].values]
    strongest = sorted(spread, key=lambda name: -abs(np.nan_to_num(predictors[name].auc) - 0.5))
    names = [name for name in spread if name in strongest[:PAIRED_PREDICTORS]]
    shown = study.points(rows)
    sides = [shown[rows.y[shown] == outcome] for outcome in (0, 1)]
    rng, points = np.random.default_rng(0), {}
    for name in names:  # whole numbers are jittered, or they would pile up on a grid
        jitter = 0.3 * predictors[name].whole
        points[name] = [rows.columns[name][s] + jitter * rng.uniform(-1, 1, len(s)) for s in sides]
    return Pairs(list(combinations(names, 2)), points, len(shown) < rows.total - 0.5)


def _sample(rows: Rows) -> Sample:
    size = rows.sampling.observations
    return Sample(count(size.sum()), count(size @ rows.y))


@once
def compute(study: Study) -> Data:
    dataset, spec = study.dataset, study.spec
    rows = dataset.rows
    by_outcome = [(index, rows.w[index]) for index in (np.flatnonzero(rows.y == y) for y in (0, 1))]
    variables = [dataset.variables[name] for name in study.landmarks]
    described = map_threads(
        lambda variable: _describe(study, variable, by_outcome),
        variables,
        len(rows) * len(variables),
    )
    predictors = {}
    for variable, (description, code) in zip(variables, described, strict=True):
        predictors[variable.name] = description
        if (auc := max(description.auc, 1 - description.auc)) > LEAKAGE_AUC:
            study.note("leakage", "warning", variable.name, auc=auc)
        if code is not None:
            study.note("suspect_code", "warning", variable.name, value=code)
    kind = "counts" if dataset.outcome.counts else spec.weights.kind if spec.weights else None
    whole = _sample(rows)
    return Data(
        account=dataset.account,
        outcome=dataset.outcome,
        event=" / ".join(dataset.outcome.event),
        n=whole.n,
        events=whole.events,
        event_rate=rows.events / rows.total,
        weights=kind,
        cluster_columns=dataset.cluster_names,
        clusters=None if rows.cluster is None else rows.sampling.groups,
        samples={n: _sample(r) for n, r in {"train": study.train, **study.split.holdouts}.items()},
        variables=dataset.variables,
        predictors=predictors,
        pairs=_pairs(study, predictors),
    )
