"""The given model's own kind of fit, to be repeated on this table."""

from dataclasses import dataclass, replace

import numpy as np

from logitreport.data.cells.levels import MISSING_LEVEL
from logitreport.data.rows import Rows, Variable
from logitreport.model.family import Family
from logitreport.model.fitting import Fitted, Unmatched
from logitreport.model.smooth import Smoothing, smooth_terms
from logitreport.model.terms.encoding import count_columns
from logitreport.model.terms.kinds import Plain, Woe
from logitreport.model.terms.term import Term
from logitreport.sections.external.study import ExternalStudy
from logitreport.stats.arrays import Floats


@dataclass(frozen=True)
class Refit:
    terms: list[Term]
    variables: dict[str, Variable]
    rows: Rows
    family: Family[Fitted]


def _evidence(study: ExternalStudy) -> dict[Term, Floats]:
    """A scorecard keeps its bins and their weights of evidence: learning those is a new model."""
    binned, rows = [term for term in study.terms if isinstance(term, Woe)], study.train
    if not binned or (saved := study.given.saved) is None:
        return {}
    x = saved.encoding.matrix(rows.columns, len(rows))
    return {term: x[:, saved.encoding.blocks[term]].sum(axis=1) for term in binned}


def _with_blank_levels(study: ExternalStudy) -> tuple[Rows, dict[str, Variable]]:
    """A multiply imputed model has no level for a factor's blanks, and the refit needs one."""
    columns, variables = dict(study.train.columns), dict(study.dataset.variables)
    for name, own in study.dataset.variables.items():
        if own.levels is not None and name in columns and (blank := columns[name] < 0).any():
            columns[name] = np.where(blank, len(own.levels), columns[name])
            variables[name] = replace(own, levels=(*own.levels, MISSING_LEVEL))
    return replace(study.train, columns=columns), variables


def plan_refit(study: ExternalStudy) -> Refit | None:
    (rows, variables), evidence = _with_blank_levels(study), _evidence(study)
    terms = [term for term in study.terms if term not in evidence]
    numbers = {term.name: values for term, values in evidence.items()}
    width = count_columns(terms, rows, variables) + len(numbers)
    if (offset := study.spec.offset) and rows.offset is not None:  # it gets a coefficient too
        numbers[offset] = rows.offset
    terms += [Plain((name,)) for name in numbers]
    variables = variables | {name: Variable(name, name) for name in numbers}
    rows = replace(rows, columns=rows.columns | numbers, offset=None)
    if study.given.is_smooth:  # its columns mean nothing without their penalty
        names = (name for term in terms for name in term.variables)
        return Refit(smooth_terms(names, variables, rows), variables, rows, Smoothing())
    return Refit(terms, variables, rows, Unmatched()) if 0 < width < rows.total / 2 else None
