"""From stored cells to levels."""

import re
from collections import defaultdict
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from logitreport.data.cells.columns import MARKERS, Column, StoredCells, as_text, recoded
from logitreport.data.cells.levels import YES_NO_WORDS, match_level, natural_order, spelling_key
from logitreport.data.cells.numbers import as_entered, floats, number_text
from logitreport.data.table import is_number_type
from logitreport.errors import listing, shown, suggestion
from logitreport.spec.base import tidy
from logitreport.spec.data_keys import VariableKeys

MOST_LEVELS = 500


def _among_codes(names: list[str]) -> bool:
    """Whether the other values are short capital codes, as NA is for Namibia or North America."""
    others = [name for name in names if name and name not in MARKERS]
    codes = [n for n in others if re.fullmatch("[A-Z]{2,5}", n) and n.lower() not in YES_NO_WORDS]
    return any(len(code) <= 3 for code in codes) and len(codes) >= 0.6 * len(others)


class LevelCells(StoredCells):
    """Names and orders levels, and refuses those that are in doubt."""

    def labels(self, name: str, rules: VariableKeys) -> Column:
        """Each distinct value as a level, in the file's order if it has one, with none refused."""
        stored = self.table.columns[name]
        ordered = pa.types.is_dictionary(stored.type)
        if not ordered and not is_number_type(stored.type):
            stored = as_text(stored)
        elif pa.types.is_floating(stored.type):
            stored = pa.chunked_array([pa.array(as_entered(floats(stored)), from_pandas=True)])
        encoded = (stored.unify_dictionaries() if ordered else stored).combine_chunks()
        encoded = encoded if ordered else encoded.dictionary_encode()
        codes = np.asarray(pc.fill_null(pc.cast(encoded.indices, pa.int32()), -1))
        names = [
            number_text(value) if isinstance(value, float) else tidy(str(value))
            for value in encoded.dictionary.to_pylist()
        ]
        counts = np.bincount(codes + 1, minlength=len(names) + 1)[1:].tolist()
        if all(re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?", n) or n in ("", *MARKERS) for n in names):
            names = [re.sub(r"\.0+$", "", level) for level in names]
        names = recoded(names, rules)
        absent = self._absent(names, rules)
        markers: dict[str, int] = defaultdict(int)
        totals: dict[str, int] = defaultdict(int)
        for level, count in zip(names, counts, strict=True):
            if level and count:
                (markers if level in absent else totals)[level] += count
        by_size = sorted(totals, key=lambda level: (totals[level], level))
        usual = {level.casefold(): level for level in by_size if level.casefold() in YES_NO_WORDS}
        names = [usual.get(level.casefold(), level) if level in totals else "" for level in names]
        levels = list(dict.fromkeys(filter(None, names)))
        if not ordered and len(levels) <= 20 * MOST_LEVELS:
            levels.sort(key=natural_order)
        position = {level: index for index, level in enumerate(levels)}
        lookup = np.array([*(position.get(level, -1) for level in names), -1], dtype=np.int32)
        return Column(name, lookup[codes], tuple(levels), dict(markers))

    def _absent(self, names: list[str], rules: VariableKeys) -> set[str]:
        listed = self._listed(rules)
        absent = {*listed, *(names[i] for v in listed if (i := match_level(v, names)) is not None)}
        own = self.keys.missing_values if rules.missing_values is None else rules.missing_values
        defaults = set() if own == [] else set(MARKERS) - set(rules.levels or ())
        return absent | (defaults - {"NA"} if _among_codes(names) else defaults)

    def categorical(self, name: str, rules: VariableKeys, found: Column | None = None) -> Column:
        """Levels that are fit to model: not too many, and none in doubt."""
        column = found or self.labels(name, rules)
        levels = column.levels or ()
        if len(levels) > MOST_LEVELS:
            raise self.table.error(
                name,
                f"{len(levels):,} levels is over the limit of {MOST_LEVELS}. "
                "Group them with recode, or exclude the column.",
            )
        if rules.levels is not None:
            return self._declared(column, rules.levels)
        settled = self.keys.missing_values is not None or rules.missing_values is not None
        if "NA" in levels and not settled:
            raise self.table.error(
                name,
                f"'NA' stands among the codes {listing(levels, 6)}, so it could be one of them. "
                f"Under variables, give {name} missing_values: [NA] if it means missing, or "
                "missing_values: [] if it is a code.",
                column.first_row(levels.index("NA")),
            )
        by_case = defaultdict(list)
        for level in levels:
            by_case[spelling_key(level)].append(level)
        for alike in by_case.values():
            if len(alike) > 1:
                raise self.table.error(
                    name,
                    f"the levels {listing(alike)} differ only in case or the like. "
                    "Under variables, merge them with recode, or list them in levels to keep both.",
                    column.first_row(levels.index(alike[-1])),
                )
        return column

    def _declared(self, column: Column, declared: list[str]) -> Column:
        lookup = [match_level(level, declared) for level in column.levels or ()]
        for index, level in enumerate(column.levels or ()):
            if lookup[index] is None:
                raise self.table.error(
                    column.name,
                    f"{shown(level)} is not among its levels. {suggestion(level, declared)} "
                    "Add it to levels, recode or missing_values.",
                    column.first_row(index),
                )
        codes = np.array([*lookup, -1], dtype=np.int32)[column.values]
        return replace(column, values=codes, levels=tuple(declared))
