"""The scorecard: each characteristic's bins and points, those dropped, and how its scores do."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from logitreport.errors import Finding
from logitreport.model.scorecard.card import Card
from logitreport.model.scorecard.screening import (
    Reason,
    Screened,
    Screening,
    binning_of,
    wrong_signs,
)
from logitreport.model.terms.term import Term
from logitreport.plain import PAGE_ONLY, count
from logitreport.sections.data.result import DATA, LEAKAGE_AUC
from logitreport.sections.part import Part
from logitreport.sections.scorecard.scores import Cutoff, Grade, SampleScores, Scores, Spread
from logitreport.sections.study.study import Study
from logitreport.stats.arrays import Floats

PROTECTED = re.compile(
    r"\b(sex|gender|(fe)?male|race|black|hispanic|ethnic(ity)?|minority|religion|marital|married"
    r"|nationality|disab(led|ility)|pregnan(t|cy))\b|성별|인종|종교|국적|혼인|결혼|장애"
)
LEAKED_ROWS, LEAKED_RATE = 30, 0.98  # a bin that marks bad rows as only hindsight could
OVERLAP = 0.5  # a correlation of two characteristics' weights of evidence


@dataclass(frozen=True)
class Bin:
    """Counts are of observations. Shares and rates are the population's."""

    label: str
    n: float
    events: float
    share: float
    bad_rate: float
    woe: float
    information_value: float
    points: int
    members: list[str]


@dataclass(frozen=True)
class Characteristic:
    information_value: float
    coefficient: float  # of its weight of evidence; -1 if it stood alone
    vif: float
    learned: bool  # its bins, as against cut by the spec
    bins: list[Bin]


@dataclass(frozen=True)
class Dropped:
    reason: Reason | Literal["not_selected", "duplicate"]
    information_value: float
    overlaps: str | None  # the characteristic in the card that it is most like, if it is like any


@dataclass(frozen=True)
class Scorecard:
    points: float
    odds: float
    double: float
    characteristics: dict[str, Characteristic]
    dropped: dict[str, Dropped]
    samples: dict[str, SampleScores]
    grades: list[Grade]  # these three are of the headline sample
    cutoffs: list[Cutoff]
    cutoff: Cutoff | None
    cutoff_from: Literal["cutoff", "threshold", "example"]
    spread: Spread = field(metadata=PAGE_ONLY)


def _bins(study: Study, term: Term, points: tuple[int, ...]) -> list[Bin]:
    binning, name = binning_of(study.fit.final.encoding, term), term.variables[0]
    rows, size = study.train, len(points)
    groups = binning.bins(rows.columns[name])
    seen, weighed = (
        rows.crossed(groups, size, w) for w in (rows.sampling.observations, study.population.w)
    )
    return [
        Bin(
            label=", ".join(members),
            n=count(seen[k].sum()),
            events=count(seen[k, 1]),
            share=binning.shares[k],
            bad_rate=float(weighed[k, 1] / weighed[k].sum()),
            woe=binning.woe[k],
            information_value=binning.information[k],
            points=points[k],
            members=members,
        )
        for k, members in enumerate(binning.members(study.dataset.variables[name]))
    ]


def _correlations(study: Study) -> Floats:
    """Among every candidate's weights of evidence, whose columns are already standardised."""
    x, w = study.fit.trained.full.x[:, 1:], study.train.w
    return np.asarray((x.T * (w / w.sum())) @ x)


def _dropped(study: Study, correlations: Floats) -> dict[str, Dropped]:
    final, full = study.fit.final, study.fit.trained.full.encoding
    family = study.fit.procedure.family
    assert isinstance(final, Screened) and isinstance(family, Screening)
    reasons = dict(family.dropped_alone(study.fit.trained.full)) | final.dropped
    kept, found = [k for k, term in enumerate(full.terms) if term in final.blocks], {}
    for k, term in enumerate(full.terms):
        if term not in final.blocks:
            alike = [other for other in kept if abs(correlations[k, other]) > OVERLAP]
            closest = max(alike, key=abs(correlations[k]).__getitem__, default=None)
            found[term.variables[0]] = Dropped(
                reasons.get(term)
                or ("duplicate" if term in final.encoding.terms else "not_selected"),
                binning_of(full, term).information_value,
                None if closest is None else full.terms[closest].variables[0],
            )
    return dict(sorted(found.items(), key=lambda own: -own[1].information_value))


def _characteristics(study: Study, card: Card, correlations: Floats) -> dict[str, Characteristic]:
    final, terms = study.fit.final, study.fit.trained.full.encoding.terms
    kept, equation = [terms.index(term) for term in final.blocks], final.equation()
    inflation = np.linalg.pinv(correlations[np.ix_(kept, kept)]).diagonal().tolist()
    return {
        term.variables[0]: Characteristic(
            binning_of(final.encoding, term).information_value,
            equation[term.name],
            vif,
            not term.cuts,
            _bins(study, term, card.points[term.variables[0]]),
        )
        for term, vif in zip(final.blocks, inflation, strict=True)
    }


def compute(study: Study) -> Scorecard:
    card, correlations = study.fit.card, _correlations(study)
    assert card is not None
    scores = Scores(study, card)
    characteristics = _characteristics(study, card, correlations)
    if study.spec.predictors is None:
        order = sorted(characteristics, key=lambda name: -characteristics[name].information_value)
        characteristics = {name: characteristics[name] for name in order}
    source, lowest = scores.chosen_cutoff()
    return Scorecard(
        points=card.scale.points,
        odds=card.scale.odds,
        double=card.scale.double,
        characteristics=characteristics,
        dropped=_dropped(study, correlations),
        samples=scores.by_sample(),
        grades=scores.grades(),
        cutoffs=scores.cutoffs(lowest),
        cutoff=scores.cutoff(lowest) if characteristics else None,
        cutoff_from=source,
        spread=scores.spread(),
    )


def findings(study: Study, result: Scorecard) -> Iterator[Finding]:
    for term in wrong_signs(study.fit.final):
        points = [own.points for own in result.characteristics[term.variables[0]].bins]
        if min(points) < max(points):
            yield Finding("wrong_sign", "warning", term.variables[0])
    for name, card in result.characteristics.items():
        doomed = sum(b.n for b in card.bins if b.n >= LEAKED_ROWS and b.events >= LEAKED_RATE * b.n)
        alone = DATA.of(study).predictors[name].auc
        if (
            doomed
            and study.train.events < study.train.total / 2
            and abs(alone - 0.5) <= LEAKAGE_AUC - 0.5
        ):
            yield Finding(
                "leakage", "warning", name, {"auc": max(alone, 1 - alone), "rows": doomed}
            )
        if PROTECTED.search(re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name).casefold()):
            yield Finding("protected_characteristic", "note", name)
    for name, own in result.dropped.items() if study.spec.predictors else ():
        if own.reason == "one_bin":
            yield Finding("one_bin", "note", name)


SCORECARD = Part(compute, findings, lambda study: study.spec.scorecard is not None)
