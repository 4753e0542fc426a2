"""What the imputation model holds, and how many tables are drawn from it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from logitreport.data.rows import Imputed, Rows, Variable, is_missing
from logitreport.data.split import random_stream
from logitreport.model.exposure import ExposureRequest
from logitreport.model.imputation.chains import Chains, Target
from logitreport.model.preparation import Prepared
from logitreport.model.terms.encoding import Encoding
from logitreport.model.terms.kinds import Interaction, Plain, with_parts
from logitreport.model.terms.term import Term
from logitreport.spec.keys import Spec
from logitreport.stats.arrays import THREADED_CELLS, Values, map_threads

FEWEST_BY_DEFAULT, ROUNDS = 20, 10
# A fold's or a bootstrap draw's model is used only for predictions, which need far fewer.
RESAMPLED_IMPUTATIONS, RESAMPLED_ROUNDS, LARGE_CELLS = 3, 5, 100_000
SETTLED = 0.0025
CELLS_AT_ONCE = 3_000_000
FEWEST_DONORS_AN_OUTCOME = 25
MOST_DESIGN_GROUPS, ROWS_A_DESIGN_GROUP = 60, 30
OUTCOME, WEIGHT, OFFSET, GROUP = "\0outcome", "\0weight", "\0offset", "\0group"  # no column's names


def usual_count(incomplete_share: float) -> int:
    return max(math.ceil(100 * incomplete_share - 1e-9), FEWEST_BY_DEFAULT)


def _rounds_to_settle(missing_share: float) -> int:
    """Each round leaves about that share of the random start's mark on the regressions."""
    enough = (own for own in range(2, RESAMPLED_ROUNDS) if missing_share**own <= SETTLED)
    return next(enough, RESAMPLED_ROUNDS)


def _design_columns(rows: Rows) -> Iterator[tuple[Variable, Values]]:
    if rows.classes is None:
        yield Variable(OUTCOME, ""), rows.y
    else:
        yield Variable(OUTCOME, "", rows.classes.names), rows.labels
    if rows.offset is not None:
        yield Variable(OFFSET, ""), rows.offset
    if not rows.counted:
        yield Variable(WEIGHT, ""), np.log(rows.w)
    for groups in (rows.cluster, rows.strata and rows.strata.of_row):
        if isinstance(groups, np.ndarray):
            names, index = np.unique(groups, return_inverse=True)
            if 1 < len(names) <= min(MOST_DESIGN_GROUPS, len(rows) / ROWS_A_DESIGN_GROUP):
                yield Variable(GROUP, "", tuple(map(str, names))), index
                return


def is_drawn_as_levels(variable: Variable, values: Values) -> bool:
    """A number with two values is."""
    if variable.levels is not None:
        return True
    low, high = np.nanmin(values, initial=np.inf), np.nanmax(values, initial=-np.inf)
    return not ((values > low) & (values < high)).any()


@dataclass(frozen=True)
class Imputer:
    variables: dict[str, Variable]
    terms: list[Term]  # of every model that will be fitted, and their products with the outcome
    curved: set[str]  # numbers whose relation with the outcome may be no straight line
    exposure: str | None
    count: int | None
    seed: int

    def _target(self, name: str, rows: Rows, terms: list[Term]) -> Target:
        variable, values = self.variables[name], rows.columns[name]
        blank, unknown = is_missing(values), is_missing(variable.measured(values))
        known = np.flatnonzero(~unknown)
        rarer = min(np.bincount(rows.labels[known], minlength=rows.class_count))
        # If these rows have no value at all, any will do, since the column can teach them nothing.
        donated = values[known] if len(known) else np.array([variable.levels is None], values.dtype)
        return Target(
            name=name,
            gaps=np.flatnonzero(blank),
            known=known,
            values=donated,
            coded=np.flatnonzero(unknown & ~blank),
            terms=[term for term in terms if name in term.variables],
            by_outcome=name in self.curved and rarer >= FEWEST_DONORS_AN_OUTCOME,
            as_levels=is_drawn_as_levels(variable, donated),
        )

    def complete(self, rows: Rows, resampled: bool = False) -> Rows:
        """Rows without weight are dropped first, so that nothing held out has any say."""
        rows = rows if rows.w.all() else rows.take(np.flatnonzero(rows.w))
        gaps = {n: own for n in self.variables if (own := is_missing(rows.columns[n])).any()}
        if not gaps:
            return rows
        design = {variable.name: (variable, values) for variable, values in _design_columns(rows)}
        terms = with_parts([*(Plain((name,)) for name in design), *self.terms])
        terms += [Interaction((OUTCOME, WEIGHT))] * (WEIGHT in design)
        targets = [self._target(name, rows, terms) for name in gaps]
        columns = rows.columns | {name: values for name, (_, values) in design.items()}
        rng = random_stream(self.seed, "imputation")
        for target in targets:
            columns[target.name] = columns[target.name].copy()
            columns[target.name][target.gaps] = rng.choice(target.values, len(target.gaps))
        start = replace(rows, columns=columns, w=np.ones(len(rows)))
        variables = self.variables | {name: variable for name, (variable, _) in design.items()}
        encoding = Encoding.learn(terms, start, variables, impute=False)
        count = self.count or usual_count(np.logical_or.reduce(list(gaps.values())).mean())
        rounds = ROUNDS
        if resampled and len(rows) * len(encoding.owners) > LARGE_CELLS:
            count, rounds = 1, _rounds_to_settle(max(own.mean() for own in gaps.values()))
        elif resampled:
            count, rounds = RESAMPLED_IMPUTATIONS, RESAMPLED_ROUNDS
        rounds = rounds if len(targets) > 1 else 1
        values = self._drawn(encoding, start, targets, count, rounds, for_inference=not resampled)
        imputed = Imputed(count, {target.name: target.gaps for target in targets}, values)
        return replace(rows, columns=imputed.table(rows.columns, 0), imputed=imputed)

    def _drawn(
        self,
        encoding: Encoding,
        start: Rows,
        targets: list[Target],
        count: int,
        rounds: int,
        for_inference: bool,
    ) -> dict[str, Values]:
        width = len(encoding.owners)
        vital = (term for term in encoding.terms if {OUTCOME, self.exposure} & {*term.variables})
        always = np.r_[0, encoding.columns_of(vital)]
        # Two batches at least, for two cores; their number must not depend on the machine's.
        size = min(max(CELLS_AT_ONCE // (width * max(len(start), width)), 1), -(-count // 2))
        size = count if len(start) * width * count < THREADED_CELLS // 8 else size

        def batch(first: int) -> dict[str, Values]:
            rng = random_stream(self.seed, "chains", first)
            chains = Chains(encoding, start, targets, always, min(size, count - first), rng)
            return chains.run(rounds, for_inference)

        batches = map_threads(batch, range(0, count, size), THREADED_CELLS * (size < count))
        return {t.name: np.concatenate([own[t.name] for own in batches]) for t in targets}


def plan_imputation(spec: Spec, prepared: Prepared, exposure: ExposureRequest | None) -> Imputer:
    """An imputation model that lacks a term of the analysis would pull its estimate toward zero."""
    variables = prepared.dataset.variables
    models = (prepared.terms, *prepared.rivals.values(), *prepared.adjustments.values())
    terms = [*(Plain((name,)) for name in variables), *(term for own in models for term in own)]
    curved = {name for term in terms if not isinstance(term, Plain) for name in term.variables}
    curved |= variables.keys() if spec.selection.refine else set()
    if exposure is not None:
        terms += [Interaction((exposure.name, own)) for own in exposure.subgroups]
        terms.append(Interaction((OUTCOME, exposure.name)))
        curved.add(exposure.name)
    # Where two columns interact, how one differs by outcome depends on the other.
    crossed = (part for term in with_parts(terms) if term.crosses for part in term.parts())
    terms += [
        Interaction((OUTCOME, *own.variables)) for own in crossed if OUTCOME not in own.variables
    ]
    name = exposure.name if exposure else None
    return Imputer(variables, with_parts(terms), curved, name, spec.missing.imputations, spec.seed)
