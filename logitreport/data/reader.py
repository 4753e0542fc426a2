"""A table's columns, each read by the rules that the spec gives it."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from logitreport.data.cells.codes import suspect_codes
from logitreport.data.cells.columns import Column
from logitreport.data.cells.dates import DateError, looks_like_date, parse_days
from logitreport.data.cells.inference import MANY_VALUES, Cells
from logitreport.data.cells.levels import match_level, spelling_key
from logitreport.data.cells.numbers import number_text, parse_number
from logitreport.data.cells.value_labels import coded_label
from logitreport.data.roles import term_mentions
from logitreport.data.rows import without_codes
from logitreport.data.table import Table
from logitreport.errors import InputError, listing, shown, suggestion
from logitreport.spec.data_keys import Condition, VariableKeys
from logitreport.spec.dump import flow
from logitreport.spec.load import Job
from logitreport.spec.yaml_text import KeyPath
from logitreport.stats.arrays import Bools, Values

NO_RULES = VariableKeys.model_construct()


class Reader:
    """A table's cells, read by the rules that a spec gives each column."""

    def __init__(self, job: Job, table: Table) -> None:
        self.job, self.table = job, table
        self.cells = Cells(table, job.spec.data)
        self._rules = {table.find(name): rules for name, rules in job.spec.variables.items()}
        for name, rules in self._rules.items():
            if name is not None and self._refers_to_an_amount(name, rules):
                self._rules[name] = rules.model_copy(update={"type": "numeric"})

    def _refers_to_an_amount(self, name: str, rules: VariableKeys) -> bool:
        """Whether a bare `reference`, which may also name a coded level, is a measurement."""
        bare = rules.categorical and not rules.given("type", "levels")
        if not bare or parse_number(rules.reference or "") is None or self.table.level_codes(name):
            return False
        spec = self.job.spec
        entries = (own for _, own in term_mentions(spec) if name in map(self.own, own.variables))
        if any(entry.kind not in ("column", "interaction") for entry in entries):
            return True
        try:
            column = self.cells.infer(name, rules.model_copy(update={"reference": None}))
        except InputError:
            return False
        values = np.unique(column.values[~column.missing])
        if column.levels is not None or len(values) <= MANY_VALUES:
            return False
        is_exposure = spec.exposure is not None and self.own(spec.exposure.column) == name
        return is_exposure or rules.unit is not None or bool((values % 1).any())

    def rules(self, name: str) -> VariableKeys:
        """A spec may name the values of a Stata, SPSS or SAS column by code or by label."""
        rules, own = self._rules.get(self.own(name), NO_RULES), self.own(name)
        if own not in self.table.codes:
            return rules
        as_levels = self.table.level_codes(own) and rules.type != "numeric"
        if as_levels and (rules.special_values or rules.given("score_range", "at", "summary")):
            rules, as_levels = rules.model_copy(update={"type": "numeric"}), False
        translate = partial(self.labelled if as_levels else self._coded, own)
        lists = rules.given("levels", "missing_values", "special_values")
        changed: dict[str, object] = {key: translate(getattr(rules, key)) for key in lists}
        if rules.recode:
            changed["recode"] = {
                level: self._recoded_to(own, new) if as_levels else new
                for old, new in rules.recode.items()
                for level in translate([old])
            }
        if rules.reference is not None:
            changed["reference"] = translate([rules.reference])[0]
        return rules.model_copy(update=changed)

    def _coded(self, name: str, values: Iterable[str]) -> list[str]:
        """The codes that these labels stand for. A label that several share names them all."""
        codes, found = self.table.codes.get(self.own(name), {}), []
        for value in values:
            named = [c for c, label in codes.items() if label in (value, coded_label(value, c))]
            found += [value] if value in codes or not named else named
        return found

    def labelled(self, name: str, values: Iterable[str]) -> list[str]:
        codes, found = self.table.level_codes(self.own(name)), []
        for value in values:
            if value in codes.values():
                found.append(value)
            else:
                found += [codes.get(code, code) for code in self._coded(name, [value])]
        return found

    def _recoded_to(self, name: str, value: str) -> str:
        """A label that several codes share is a new level, into which they can be merged."""
        levels = self.labelled(name, [value])
        return levels[0] if len(levels) == 1 else value

    def special(self, name: str) -> tuple[float, ...]:
        written = self.rules(name).special_values or ()
        numbers = {text: parse_number(text) for text in written}
        if words := [text for text, number in numbers.items() if number is None]:
            raise self.job.origin.error(
                ("variables", name, "special_values"),
                f"{shown(words[0])} is not a number. Give it one with recode, and list that.",
            )
        return tuple(sorted({number for number in numbers.values() if number is not None}))

    def unsettled_codes(self, column: Column) -> list[float]:
        """The values that look like codes, and that the spec says nothing about."""
        if column.levels is not None or self.rules(column.name).all_real:
            return []
        values = without_codes(column.values, self.special(column.name))
        return suspect_codes(values, self.table.codes.get(column.name, {}))

    def code_name(self, name: str, code: float) -> str:
        text = number_text(code)
        label = self.table.codes.get(name, {}).get(text)
        return text if label is None else f"{text} ({label.removesuffix(f' ({text})')})"

    def codes_error(self, name: str, codes: list[float], modelled: bool = True) -> InputError:
        rules, written = self.rules(name), [number_text(code) for code in codes]

        def entry(key: str, values: list[str]) -> str:
            listed = [*(getattr(rules, key) or ()), *values]
            return f"variables: {flow({name: {key: listed}})}"

        empty = "special_values" if rules.missing_values else "missing_values"
        named = ", ".join(self.code_name(name, code) for code in codes)
        return self.table.error(
            name,
            f"{named} {'looks like a code' if len(codes) == 1 else 'look like codes'} rather than "
            "amounts. Add one of these to the spec:"
            + f"\n    {entry('special_values', written)}  # each has its own effect" * modelled
            + f"\n    {entry('missing_values', written)}  # treated as missing"
            + f"\n    {entry(empty, [])}  # real numbers"
            * (not (rules.missing_values and rules.special_values)),
        )

    def _present(self, name: str) -> str:
        if self.table.find(name) is None:
            raise InputError  # already reported, with the key that names it
        return self.own(name)

    def own(self, name: str) -> str:
        return self.table.find(name) or name

    def labels(self, name: str) -> Column:
        return self.cells.labels(self._present(name), self.rules(name))

    def numeric(self, name: str) -> Column:
        return self.cells.numeric(self._present(name), self.rules(name))

    def against(self, name: str, written: str, path: KeyPath) -> tuple[Values, Values]:
        """A column and a bound from the spec, both as numbers or both as days."""
        if (number := parse_number(written)) is not None:
            return without_codes(self.numeric(name).values, self.special(name)), np.asarray(number)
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
        if any(parse_number(end) is not None for end in (condition.min, condition.max) if end):
            column = self.numeric(name)
            if kept := [c for c in self.unsettled_codes(column) if keep[column.values == c].any()]:
                raise self.codes_error(column.name, kept, modelled=False)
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


def outcome_columns(reader: Reader) -> list[Column]:
    """As far as they can be read; what is wrong with them is reported with the study's design."""
    keys = reader.job.spec.outcome
    try:
        if keys.column is not None:
            return [reader.labels(keys.column)]
        return [reader.numeric(name) for name in (keys.events, keys.non_events) if name]
    except InputError:
        return []


def lacks_outcome(table: Table, outcomes: list[Column]) -> Bools:
    """All false if no row has one, which is an error for later."""
    lacking: Bools = np.logical_or.reduce(
        [np.zeros(len(table), bool), *(c.missing for c in outcomes)]
    )
    return ~lacking if lacking.all() else lacking
