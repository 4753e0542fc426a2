"""Findings on what the rows can't determine: dependent columns, separation, thin levels."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from logitreport.data.rows import is_missing
from logitreport.errors import Finding
from logitreport.model.fitting import Fitted, fit_design
from logitreport.model.procedure import with_aliased_parts
from logitreport.model.selection import is_wide
from logitreport.model.terms.term import Term
from logitreport.plain import count
from logitreport.sections.study.study import Study
from logitreport.stats.fitting.separation import ClassSeparation

FEW_OUTCOMES = 5
MOST_SEARCH_WORK = 2e8


def _dependent_columns(study: Study) -> Iterator[Finding]:
    design, final = study.fit.trained.full, study.fit.final
    if is_wide(design):
        design = final.design
    encoding = design.encoding
    family = study.fit.procedure.family
    basis = (
        final.basis if design is final.design else family.likelihood(design).independent_columns()
    )
    for term, block in encoding.blocks.items():
        coding = encoding.coding.get(term)
        own = block[: len(block) - len(coding.indicated)] if coding else block
        dropped = np.setdiff1d(own, basis.kept).astype(int)
        if len(own) and not len(dropped):
            continue
        others = dict.fromkeys(encoding.owners[column] for column in basis.sources(dropped))
        whole = len(dropped) == len(own)
        figures = {
            "columns": [encoding.names[column] for column in dropped],
            "whole": whole,
            "depends_on": [other.name for other in others if other is not None and other != term],
        }
        if not study.predicts and whole and not figures["depends_on"]:
            yield Finding("constant_in_sets", "note", term.name)
            continue
        yield Finding("aliased", "warning" if whole else "note", term.name, figures)


def _separates_alone(study: Study, term: Term) -> Literal["complete", "partial"] | None:
    """Whether it does so completely, in part, or not at all."""
    coding, rows = study.fit.final.encoding.coding.get(term), study.train
    if coding is None:
        return None
    values = rows.columns[coding.variable]
    groups = coding.groups(values)
    events, total = np.bincount(groups, rows.y), np.bincount(groups)
    pure = ((events == 0) | (events == total))[total > 0]
    gap = -1.0
    if coding.levels is None:
        column = next(coding.raw(values))
        others, hits = column[rows.y == 0], column[rows.y == 1]
        gap = float(max(hits.min() - others.max(), others.min() - hits.max()))
    return "complete" if pure.all() or gap > 0 else "partial" if pure.any() or gap == 0 else None


def _fewest_that_separate(final: Fitted) -> list[Term]:
    """Under complete separation every coefficient is infinite; drop the terms that it can spare."""
    terms, data = list(final.blocks), final.ml.likelihood
    if len(terms) * data.x.size * data.width > MOST_SEARCH_WORK:
        return terms
    for term in sorted(terms, key=lambda term: abs(final.ml.beta[final.blocks[term]]).max()):
        rest = [other for other in terms if other != term]
        separation = fit_design(with_aliased_parts(final.design, rest), "ml").separation
        if separation is not None and separation.complete:
            terms = rest
    return terms


def _separation(study: Study) -> Iterator[Finding]:
    final, separation = study.fit.final, study.fit.final.separation
    if separation is None:
        return
    infinite = ~separation.estimable(final.to_raw)
    involved = [term for term, block in final.blocks.items() if infinite[block].any()]
    # What a column does over all the rows says nothing of what it does within sets.
    alone = {
        t.name: how for t in involved if study.has_event and (how := _separates_alone(study, t))
    }
    touched, apart = separation.rows, None
    if isinstance(separation, ClassSeparation):
        touched, apart = (
            separation.touched,
            [study.dataset.outcome.names[k] for k in separation.apart],
        )
    rows = count(touched @ study.train.sampling.observations)

    by_value = {t.name for t, block in final.value_blocks().items() if infinite[block].any()}

    matters = study.exposure is None or any(map(study.concerns, involved))

    def finding(terms: list[str], complete: bool) -> Finding:
        single = terms[0] if len(terms) == 1 else None
        figures = {"terms": terms, "complete": complete, "rows": rows, "estimator": final.estimator}
        figures |= {"absent": by_value.isdisjoint(terms), "classes": apart}
        return Finding("separation", "warning" if matters else "note", single, figures)

    for name, how in alone.items():
        yield finding([name], how == "complete")
    if not study.has_event:
        yield finding([term.name for term in involved], complete=bool(separation.rows.all()))
    elif separation.complete and "complete" not in alone.values():
        yield finding([term.name for term in _fewest_that_separate(final)], complete=True)
    elif not separation.complete and (rest := [t.name for t in involved if t.name not in alone]):
        yield finding(rest, complete=False)


def _unseen_levels(study: Study) -> Iterator[Finding]:
    for coding in study.fit.final.encoding.codings:
        if coding.lacks_levels:
            rows = sum(
                float(
                    ~np.isin(coding.codes(held.columns[coding.variable]), coding.present)
                    @ (held.sampling.observations * ~is_missing(held.columns[coding.variable]))
                )
                for held in study.split.holdouts.values()
            )
            if rows:
                yield Finding("unseen_level", "note", coding.term.name, {"rows": count(rows)})


def _sparse_references(study: Study) -> Iterator[Finding]:
    """Every other level is compared with the reference, so a thin one blurs them all."""
    rows = study.train
    size = rows.sampling.observations
    for coding in study.fit.final.encoding.codings:
        if (
            coding.levels is not None
            and len(coding.present) > 2
            and not coding.term.binned
            and study.concerns(coding.term)
            and coding.term in study.fit.final.blocks
        ):
            groups, levels = coding.groups(rows.columns[coding.variable]), len(coding.levels)
            known = np.where(groups < 0, levels, groups)
            rarer = rows.rarer(rows.crossed(known, levels, size))[:levels]
            own = rarer[coding.present[0]]
            if own < FEW_OUTCOMES and rarer.max() >= 4 * FEW_OUTCOMES:
                named = {
                    "level": coding.levels[coding.present[0]],
                    "better": coding.levels[rarer.argmax()],
                }
                yield Finding(
                    "sparse_reference", "note", coding.term.name, {"count": count(own), **named}
                )


def sparse_data_findings(study: Study) -> Iterator[Finding]:
    every = [_dependent_columns, _separation, _unseen_levels, _sparse_references]
    if study.spec.for_prediction:  # shrinkage or screening mends the rest
        every = [_unseen_levels] if study.spec.model.is_smooth else [_separation, _unseen_levels]
    for find in every:
        yield from find(study)
