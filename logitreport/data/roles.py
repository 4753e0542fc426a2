"""Which columns the spec names, and how each is to be read."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from logitreport.data.cells import Cells
from logitreport.data.columns import Column
from logitreport.data.dates import DateError, looks_like_date, parse_days
from logitreport.data.levels import match_level, spelling_key
from logitreport.data.numbers import parse_number
from logitreport.data.table import Table
from logitreport.errors import InputError, Problems, listing, shown, suggestion
from logitreport.spec.data_keys import Condition, VariableKeys
from logitreport.spec.keys import Spec
from logitreport.spec.load import Job
from logitreport.spec.terms import Term, TermKeys, with_parts
from logitreport.spec.yaml_text import KeyPath
from logitreport.stats.arrays import Bools, Values

NO_RULES = VariableKeys.model_construct()
Mention = tuple[KeyPath, str]


def special_mentions(spec: Spec) -> Iterator[Mention]:
    """Columns with a role that keeps them from being predictors."""
    single: dict[KeyPath, str | None] = {
        ("outcome", "column"): spec.outcome.column,
        ("outcome", "events"): spec.outcome.events,
        ("outcome", "non_events"): spec.outcome.non_events,
        ("id",): spec.id,
        ("offset",): spec.offset,
        ("weights", "column"): spec.weights.column if spec.weights else None,
        ("validation", "column"): spec.validation.column,
        ("validation", "date"): spec.validation.date,
        ("validation", "fold_column"): spec.validation.fold_column,
        ("selection", "lasso", "fold_column"): spec.selection.lasso.fold_column,
        ("by",): spec.by,
    }
    single |= {("cluster", index): name for index, name in enumerate(spec.cluster)}
    single |= {("compare", name, "score"): rival.score for name, rival in spec.compare.items()}
    yield from ((path, name) for path, name in single.items() if name is not None)


def term_mentions(spec: Spec) -> Iterator[tuple[KeyPath, TermKeys]]:
    yield from ((("predictors", i), entry) for i, entry in enumerate(spec.predictors or ()))
    for name, rival in spec.compare.items():
        yield from ((("compare", name, i), entry) for i, entry in enumerate(rival.predictors or ()))


def _other_mentions(spec: Spec) -> Iterator[Mention]:
    for path, entry in term_mentions(spec):
        yield from ((path, name) for name in entry.term().variables)
    yield from ((("variables", name), name) for name in spec.variables)
    yield from ((("subgroups", index), name) for index, name in enumerate(spec.subgroups))
    for index, effect in enumerate(spec.effects):
        yield from ((("effects", index, role), name) for role, name in effect.roles.items())
    for index, scenario in enumerate(spec.scenarios):
        yield from ((("scenarios", index, name), name) for name in scenario)
    yield from ((("exclude", index), name) for index, name in enumerate(spec.exclude))
    yield from ((("data", "where", name), name) for name in spec.data.where)


def in_spec_spelling(job: Job, table: Table, problems: Problems) -> Table:
    """The table with each column that the spec names spelt as the spec first spells it."""
    spelling: dict[str, str] = {}
    for path, name in (*special_mentions(job.spec), *_other_mentions(job.spec)):
        if (own := table.find(name)) is None:
            problems.add(job.origin.error(path, table.lacks(name)))
        else:
            spelling.setdefault(own, name)
    return replace(
        table,
        columns={spelling.get(own, own): column for own, column in table.columns.items()},
        codes={spelling.get(own, own): codes for own, codes in table.codes.items()},
        labels={spelling.get(own, own): label for own, label in table.labels.items()},
    )


class Reader:
    """A table's cells, read by the rules that a spec gives each column."""

    def __init__(self, job: Job, table: Table) -> None:
        self.job, self.table = job, table
        self.cells = Cells(table, job.spec.data)
        self._rules = {table.find(name): rules for name, rules in job.spec.variables.items()}

    def rules(self, name: str) -> VariableKeys:
        rules, own = self._rules.get(self.own(name), NO_RULES), self.own(name)
        if own not in self.table.codes or rules.type == "numeric":
            return rules
        lists = {
            key: self.labelled(own, getattr(rules, key))
            for key in rules.given("levels", "missing_values")
        }
        recode = zip(
            *(self.labelled(own, side) for side in (rules.recode, rules.recode.values())),
            strict=True,
        )
        changed: dict[str, object] = {**lists, "recode": dict(recode)}
        if rules.reference is not None:
            changed["reference"] = self.labelled(own, [rules.reference])[0]
        return rules.model_copy(update=changed)

    def labelled(self, name: str, values: Iterable[str]) -> list[str]:
        """A spec may name the values of a Stata, SPSS or SAS column by code or by label."""
        codes = self.table.codes.get(self.own(name), {})
        return [value if value in codes.values() else codes.get(value, value) for value in values]

    def _present(self, name: str) -> str:
        if self.table.find(name) is None:
            raise InputError  # already reported, with the key that names it
        return self.own(name)

    def own(self, name: str) -> str:
        return self.table.find(name) or name

    def terms(self, entries: list[TermKeys]) -> list[Term]:
        terms = (entry.term() for entry in entries)
        return with_parts(replace(t, variables=tuple(map(self.own, t.variables))) for t in terms)

    def labels(self, name: str) -> Column:
        return self.cells.labels(self._present(name), self.rules(name))

    def numeric(self, name: str) -> Column:
        return self.cells.numeric(self._present(name), self.rules(name))

    def against(self, name: str, written: str, path: KeyPath) -> tuple[Values, Values]:
        """A column and a bound from the spec, both as numbers or both as days."""
        if (number := parse_number(written)) is not None:
            return self.numeric(name).values, np.asarray(number)
        try:
            day = parse_days([written])[0]
        except DateError as error:
            raise self.job.origin.error(path, str(error)) from None
        return self.cells.days(self._present(name), self.rules(name)), day

    def meets(self, name: str, condition: Condition) -> Bools:
        path = ("data", "where", name)
        keep = np.ones(len(self.table), dtype=bool)
        for bound, compare in ((condition.min, np.greater_equal), (condition.max, np.less_equal)):
            if bound is not None:
                keep &= compare(*self.against(name, bound, path))
        if condition.values is not None:
            keep &= self._among(name, self.labelled(name, condition.values), path)
        return keep

    def _among(self, name: str, values: list[str], path: KeyPath) -> Bools:
        column = self.labels(name)
        levels, keep = column.levels or (), np.zeros(len(self.table), dtype=bool)
        for value in values:
            index = match_level(value, levels)
            if looks_like_date(value) and self.cells.is_date(column):
                keep |= np.equal(*self.against(name, value, path))
            elif index is not None:
                alike = [
                    level for level in levels if spelling_key(level) == spelling_key(levels[index])
                ]
                if not set(alike) <= {*values, levels[index]} and self.rules(name).levels is None:
                    raise self.job.origin.error(
                        path,
                        f"the column has {listing(alike)}. List each, or settle them with recode.",
                    )
                keep |= column.values == index
            elif parse_number(value) is None:
                # A listed number may be absent from tonight's data; a word is likelier misspelt.
                raise self.job.origin.error(
                    path, f"no row has the value {shown(value)}. {suggestion(value, levels)}"
                )
        return keep


def apply_where(job: Job, table: Table) -> Table:
    if not job.spec.data.where:
        return table
    reader = Reader(job, table)
    keep = np.logical_and.reduce([reader.meets(*pair) for pair in job.spec.data.where.items()])
    if not keep.any():
        raise job.origin.error(("data", "where"), f"no row of {table.name} meets it. Widen it.")
    return table.take(np.flatnonzero(keep))
