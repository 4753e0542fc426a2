"""Which rows and columns were used, and how each predictor differs by outcome."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations, compress
from typing import Literal

import numpy as np

from logitreport.data.cells.numbers import number_text
from logitreport.data.dataset import Account
from logitreport.data.outcome import Outcome
from logitreport.data.rows import Rows, Variable, is_missing
from logitreport.errors import Finding
from logitreport.plain import PAGE_ONLY, count
from logitreport.sections.model.odds_ratios import least_crude_p
from logitreport.sections.part import Part
from logitreport.sections.study.study import Study
from logitreport.stats.arrays import Floats, Ints, map_threads
from logitreport.stats.distribution import Distribution
from logitreport.stats.metrics.ranking import Ranking

LEAKAGE_AUC = 0.95
PAIRED_PREDICTORS = 4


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
    """The counts are of observations; only the shares use sampling weights."""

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
class ClassShares:
    """A column's distribution in each class, at its levels or between `edges`."""

    shares: list[Floats]
    levels: list[str] | None = None
    edges: Floats | None = None


@dataclass(frozen=True)
class ClassSize:
    n: float
    share: float  # weighted


@dataclass(frozen=True)
class Description:
    auc: float  # among classes, the mean over their pairs
    non_events: Numbers | None = None
    events: Numbers | None = None
    levels: dict[str, Level] | None = None
    special: dict[str, Level] = field(default_factory=dict)  # a number's codes
    whole: bool = field(default=False, metadata=PAGE_ONLY)
    binary: bool = field(default=False, metadata=PAGE_ONLY)  # only 0 and 1
    histogram: Histogram | None = field(default=None, metadata=PAGE_ONLY)
    by_class: ClassShares | None = field(default=None, metadata=PAGE_ONLY)
    codes: tuple[str, ...] = field(default=(), metadata=PAGE_ONLY)  # that some row has


@dataclass(frozen=True)
class Sample:
    n: float
    events: float


@dataclass(frozen=True)
class Pairs:
    names: list[tuple[str, str]]
    points: dict[str, list[Floats]]  # for each class in turn
    sampled: bool


@dataclass(frozen=True)
class Data:
    account: Account = field(metadata={"inline": True})
    outcome: Outcome
    event: str
    n: float
    events: float
    event_rate: float
    classes: dict[str, ClassSize] | None
    weights: Literal["counts", "frequency", "sampling"] | None
    cluster_columns: list[str]
    clusters: int | None
    strata: int | None
    samples: dict[str, Sample]
    variables: dict[str, Variable]
    dividers: dict[str, Variable] = field(metadata=PAGE_ONLY)  # columns that only make groups
    predictors: dict[str, Description]
    pairs: Pairs | None = field(metadata=PAGE_ONLY)


def numbers_of(seen: Distribution, missing: float) -> Numbers:
    q1, median, q3 = seen.quantile([0.25, 0.5, 0.75]).tolist()
    return Numbers(seen.mean, seen.sd, median, q1, q3, count(missing))


def histogram_edges(low: float, high: float, whole: bool, bars: int = 18) -> Floats:
    """Of whole numbers, each bar holds as many as the next."""
    if not whole:
        return np.linspace(low, high if high > low else low + 1, bars + 1)
    width = np.ceil((high - low + 1) / (bars + 2))
    return np.asarray(np.arange(np.floor(low) - 0.5, high + width, width))


def _histogram(sides: list[Distribution], low: float, high: float, whole: bool) -> Histogram:
    edges = histogram_edges(low, high, whole)
    return Histogram(edges, *(side.counts(edges[1:-1]) / max(side.total, 1e-9) for side in sides))


def _levels(rows: Rows, names: Sequence[str], codes: Ints) -> dict[str, Level]:
    """Counts of observations, with weighted shares. A code past `names` is in none of them."""
    size = len(names) + 1
    (others, events), (other_weight, event_weight) = (
        [np.bincount(codes, w * (rows.y == y), size) * 1.0 for y in (0, 1)]
        for w in (rows.sampling.observations, rows.w)
    )
    other_share, event_share = other_weight / other_weight.sum(), event_weight / event_weight.sum()
    return {
        name: Level(
            count(others[k]), count(events[k]), float(other_share[k]), float(event_share[k])
        )
        for k, name in enumerate(names)
        if others[k] + events[k]
    }


def _auc_of_levels(levels: dict[str, Level]) -> float:
    if not levels:  # a given model may fill in a column that is wholly blank
        return np.nan
    others, events = np.array(
        [(x.share_of_non_events, x.share_of_events) for x in levels.values()]
    ).T
    return _auc_of_shares(others, events)


def _describe(
    study: Study, variable: Variable, by_outcome: Sequence[tuple[Ints, Floats]]
) -> Description:
    rows, name = study.dataset.rows, variable.name
    values, marks = rows.columns[name], study.landmarks[name]
    binary = variable.levels is None and marks.values == (0, 1)
    if variable.levels is not None or (binary and ((values == 0) | (values == 1)).all()):
        known = rows.only([name]).take(np.flatnonzero(values >= 0)) if values.min() < 0 else rows
        levels = _levels(known, variable.levels or ("0", "1"), known.columns[name].astype(np.intp))
        return Description(_auc_of_levels(levels), levels=levels, binary=binary)
    amounts, lacking = variable.measured(values), np.isnan(values) * rows.sampling.observations
    sides = [Distribution(amounts[index], w) for index, w in by_outcome]
    others, events = (
        numbers_of(side, lacking[index].sum())
        for side, (index, _) in zip(sides, by_outcome, strict=True)
    )
    special = {}
    if variable.special:
        codes = np.where(
            np.isnan(amounts), np.searchsorted(variable.special, values), len(variable.special)
        )
        special = _levels(rows, variable.special_names, codes)
    whole = not any((side.distinct[:200] % 1).any() for side in sides)
    return Description(
        auc=sides[1].chance_above(sides[0]),
        non_events=others,
        events=events,
        special=special,
        codes=tuple(special),
        whole=whole,
        binary=binary,
        histogram=_histogram(sides, marks.low, marks.high, whole),
    )


def _auc_of_shares(others: Floats, events: Floats) -> float:
    rate = np.tile(events / np.maximum(events + others, 1e-300), 2)
    return Ranking(np.repeat([0.0, 1.0], len(events)), rate, np.r_[others, events]).auc


def _describe_by_class(
    study: Study, variable: Variable, by_outcome: Sequence[tuple[Ints, Floats]]
) -> Description:
    values, marks = study.dataset.rows.columns[variable.name], study.landmarks[variable.name]
    amounts = np.where(is_missing(values), np.nan, variable.measured(values))
    sides = [Distribution(amounts[index], w) for index, w in by_outcome]
    binary = variable.levels is None and marks.values == (0, 1)
    whole = not any((side.distinct[:200] % 1).any() for side in sides)
    codes = tuple(compress(variable.special_names, np.isin(variable.special, values)))
    if variable.levels is not None:
        levels, edges, cuts = [*variable.levels], None, np.arange(1.0, len(variable.levels))
    elif marks.values:
        levels, edges, cuts = [*map(number_text, marks.values)], None, np.array(marks.values[1:])
    else:
        levels, edges = None, histogram_edges(marks.low, marks.high, whole)
        cuts = edges[1:-1]
    shares = [side.counts(cuts) / max(side.total, 1e-9) for side in sides]
    if variable.levels is not None:
        areas = [_auc_of_shares(*pair) for pair in combinations(shares, 2)]
    else:
        areas = [0.5 + abs(a.chance_above(b) - 0.5) for a, b in combinations(sides, 2)]
    drawn = ClassShares(shares, levels, edges)
    return Description(
        float(np.mean(areas)), whole=whole, binary=binary, by_class=drawn, codes=codes
    )


def _pairs(study: Study, predictors: dict[str, Description]) -> Pairs:
    rows = study.dataset.rows
    spread = [
        n for n, own in predictors.items() if study.landmarks[n].cuts is not None and not own.binary
    ]

    def rank(name: str) -> tuple[float, float]:
        """By a model of it alone, which sees a curve that the AUC would miss."""
        return least_crude_p(study, name), -abs(np.nan_to_num(predictors[name].auc) - 0.5)

    strongest = sorted(spread, key=rank)
    names = [name for name in spread if name in strongest[:PAIRED_PREDICTORS]]
    shown = study.plotted.rows(rows)
    sides = [shown[rows.y[shown] == outcome] for outcome in range(rows.class_count)]
    rng, points = np.random.default_rng(0), {}
    for name in names:  # whole numbers are jittered, or they would pile up on a grid
        jitter = 0.3 * predictors[name].whole
        points[name] = [
            study.plotted.values(rows, name)[s] + jitter * rng.uniform(-1, 1, len(s)) for s in sides
        ]
    return Pairs(list(combinations(names, 2)), points, len(shown) < rows.total - 0.5)


def _sample(rows: Rows) -> Sample:
    size = rows.sampling.observations
    return Sample(count(size.sum()), np.nan if rows.classes else count(size @ rows.y))


def _class_sizes(rows: Rows) -> dict[str, ClassSize] | None:
    if rows.classes is None:
        return None
    sizes, shares = rows.by_class(rows.sampling.observations), rows.by_class(rows.w) / rows.total
    return dict(
        zip(rows.classes.names, map(ClassSize, map(count, sizes), shares.tolist()), strict=True)
    )


def compute(study: Study) -> Data:
    dataset, spec = study.dataset, study.spec
    rows = dataset.rows
    by_outcome = [
        (index, rows.w[index])
        for index in (np.flatnonzero(rows.y == y) for y in range(rows.class_count))
    ]
    describe = _describe_by_class if rows.classes else _describe
    variables = [dataset.variables[name] for name in study.landmarks]
    described = map_threads(
        lambda variable: describe(study, variable, by_outcome),
        variables,
        len(rows) * len(variables),
    )
    predictors = dict(zip(study.landmarks, described, strict=True))
    kind = spec.weights.kind if spec.weights else None
    whole = _sample(rows)
    return Data(
        account=dataset.account,
        outcome=dataset.outcome,
        event=" / ".join(dataset.outcome.event),
        n=whole.n,
        events=whole.events,
        event_rate=np.nan if rows.classes else rows.events / rows.total,
        classes=_class_sizes(rows),
        weights="counts" if dataset.outcome.counts else kind,
        cluster_columns=dataset.cluster_names,
        clusters=None if rows.cluster is None else rows.sampling.groups,
        strata=rows.sampling.strata_count,
        samples={
            n: _sample(r) for n, r in {"train": study.split.train, **study.split.holdouts}.items()
        },
        variables=dataset.variables,
        dividers=dataset.subgroups,
        predictors=predictors,
        pairs=_pairs(study, predictors) if study.shows("data") and not study.exposure else None,
    )


def _wild_value(study: Study, name: str) -> Iterator[Finding]:
    marks = study.landmarks[name]
    if marks.bulk is None or marks.extent is None or marks.bulk == marks.extent:
        return
    value = max(marks.extent, key=lambda end: abs(end - marks.median))
    row = int(study.train.numbers[np.argmax(study.train.columns[name] == value)])
    figures = {"value": value, "row": row, "low": marks.bulk[0], "high": marks.bulk[1]}
    vouched = study.dataset.rules[name].all_real
    yield Finding("extreme_value", "note" if vouched else "warning", name, figures)


def findings(study: Study, data: Data) -> Iterator[Finding]:
    # A column that only a rival uses can't leak into our model.
    for name in dict.fromkeys(name for term in study.terms for name in term.variables):
        if (auc := max(data.predictors[name].auc, 1 - data.predictors[name].auc)) > LEAKAGE_AUC:
            yield Finding("leakage", "warning", name, {"auc": auc})
        yield from _wild_value(study, name)


DATA = Part(compute, findings)
