"""The classes of a nominal or ordinal outcome: their order, and those with too few rows."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa

from logitreport.data.cells.codes import suspect_codes
from logitreport.data.cells.columns import Column
from logitreport.data.cells.levels import YES_NO_WORDS, natural_order
from logitreport.data.cells.numbers import parse_number
from logitreport.data.outcome import MOST_CLASSES
from logitreport.data.reader import Reader
from logitreport.data.rows import Rows, Variable
from logitreport.errors import Finding, InputError, listing, shown
from logitreport.spec.dump import flow
from logitreport.stats.classes import Classes

FEWEST_ROWS, RARE_ROWS = 3, 10


def _is_ordered_by_its_file(reader: Reader, column: Column) -> bool:
    """A factor in alphabetical order may never have been given one."""
    stored, levels = reader.table.columns[column.name].type, list(column.levels or ())
    if not pa.types.is_dictionary(stored):
        return False
    alphabetical = levels in (sorted(levels), sorted(levels, key=natural_order))
    return bool(stored.ordered or reader.table.level_codes(column.name) or not alphabetical)


def _check_order(reader: Reader, column: Column) -> None:
    name, levels, rules = column.name, column.levels or (), reader.rules(column.name)
    if rules.reference is not None:
        raise reader.job.origin.error(
            ("variables", name, "reference"), "an ordinal outcome has none. Remove it."
        )
    if rules.levels is not None:
        return
    codes = {label: code for code, label in reader.table.level_codes(name).items()}
    numbers = np.array([parse_number(codes.get(level, level)) for level in levels], dtype=float)
    yes_and_no = len(levels) == 2 and {level.casefold() for level in levels} <= YES_NO_WORDS
    if np.isnan(numbers).any() and not (_is_ordered_by_its_file(reader, column) or yes_and_no):
        raise reader.table.error(
            name,
            "an ordinal outcome needs its order. List its levels from the lowest, as in "
            f"variables: {flow({name: {'levels': list(levels)}})}, after sorting them.",
        )
    values = numbers[column.values[~column.missing]]
    if not rules.all_real and (found := suspect_codes(values, reader.table.codes.get(name, {}))):
        raise reader.codes_error(name, found, modelled=False)


def read_classes(reader: Reader, column: Column, ordered: bool) -> Classes:
    name, rules, count = column.name, reader.rules(column.name), len(column.levels or ())
    if not 2 <= count <= MOST_CLASSES:
        raise reader.table.error(
            name,
            f"the outcome has {count:,} value{'s' * (count != 1)}, and a model of classes takes "
            f"from 2 to {MOST_CLASSES}." + " Group them with recode." * (count > 2),
        )
    column = reader.cells.categorical(name, rules, column)
    levels = column.levels or ()
    order = np.unique(column.values[~column.missing]).tolist()
    if ordered:
        _check_order(reader, column)
    elif rules.reference is not None:
        present = Variable(name, name, tuple(levels[k] for k in order))
        try:
            order.insert(0, order.pop(int(present.value(rules.reference))))
        except ValueError as error:
            raise reader.job.origin.error(("variables", name, "reference"), str(error)) from None
    return Classes(tuple(levels[k] for k in order), ordered)


def rare_classes(source: str, name: str, train: Rows) -> Iterator[Finding]:
    """A class of one or two rows is more likely a slip, and is refused."""
    assert train.classes is not None
    names, units = train.classes.names, train.units
    if stray := [own for k, own in enumerate(names) if units.count(k) < FEWEST_ROWS]:
        unit = "rows" if train.cluster is None else "clusters"
        raise InputError(
            f"{source}, column {shown(name)}: fewer than {FEWEST_ROWS} training {unit} have the "
            f"class {listing(stray)}, too few to model. Under variables, merge it with recode or "
            "list it in missing_values."
        )
    sizes = np.bincount(train.labels, train.sampling.observations, len(names))
    if rare := [own for own, size in zip(names, sizes, strict=True) if size < RARE_ROWS]:
        yield Finding("rare_class", "warning", None, {"classes": rare, "fewest": RARE_ROWS})
