"""Which values of the outcome are events, or what its classes are."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from logitreport.data.cells.columns import Column
from logitreport.data.cells.levels import YES_NO, match_level
from logitreport.data.table import Table
from logitreport.errors import InputError, listing, shown, suggestion
from logitreport.spec.data_keys import OutcomeKeys
from logitreport.stats.arrays import Floats
from logitreport.stats.classes import Classes

MOST_CLASSES = 20
OFFER_OF_CLASSES = (
    " To model each value as a class, write kind: nominal or kind: ordinal under outcome, in place "
    "of any event, or add --kind."
)


@dataclass(frozen=True)
class Outcome:
    """For counts, `event` and `non_event` each name a column. With `classes`, both are empty."""

    name: str
    label: str
    event: tuple[str, ...]
    non_event: tuple[str, ...]
    counts: bool = False
    classes: Classes | None = None

    @property
    def values(self) -> list[tuple[str, ...]]:
        """Those of each class, in the order in which classes are numbered."""
        if self.classes is None:
            return [self.non_event, self.event]
        return [(name,) for name in self.classes.names]

    @property
    def names(self) -> list[str]:
        return [" / ".join(own) for own in self.values]

    @property
    def described(self) -> str:
        if self.classes is None:
            return self.names[1] if self.counts else f"{self.name} = {self.names[1]}"
        return f"{self.name} ({(' < ' if self.classes.ordered else ', ').join(self.names)})"

    def code(self, column: Column) -> tuple[Floats, list[int]]:
        """Each row's class, which is 1 for events, or else NaN; and the levels that have none."""
        known = {value: k for k, own in enumerate(self.values) for value in own}
        found = [match_level(level, list(known)) for level in column.levels or ()]
        numbers = [np.nan if index is None else [*known.values()][index] for index in found]
        unknown = [level for level, index in enumerate(found) if index is None]
        return np.array([*numbers, np.nan], dtype=float)[column.values], unknown


def _inferred(levels: tuple[str, ...]) -> list[str]:
    """The event among yes/no words, if the two commonest values are such a pair."""
    by_word = {level.casefold(): level for level in levels[:2]}
    return next(([by_word[yes]] for yes, no in YES_NO if by_word.keys() == {yes, no}), [])


def resolve_sides(
    column: Column, keys: OutcomeKeys, table: Table, error: Callable[[str, str], InputError]
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """`error(key, message)` words a problem with one of the spec's outcome keys."""
    levels = column.levels or ()
    sizes = np.bincount(column.values + 1, minlength=len(levels) + 1)[1:]
    common = tuple(levels[index] for index in np.argsort(-sizes, kind="stable"))
    if len(levels) < 2:
        held = f"only the value {shown(levels[0])}" if levels else "no values"
        raise table.error(
            column.name, f"the outcome has {held}. It needs both events and non-events."
        )

    def find(key: str, written: list[str] | None) -> list[str]:
        matched = [match_level(value, levels) for value in written or ()]
        for value, index in zip(written or (), matched, strict=True):
            if index is None and not any(found is not None for found in matched):
                raise error(
                    key, f"{column.name} has no value {shown(value)}. {suggestion(value, levels)}"
                )
        return list(dict.fromkeys(levels[index] for index in matched if index is not None))

    event, non_event = find("event", keys.event), find("non_event", keys.non_event)
    if both := set(event) & set(non_event):
        raise error("non_event", f"{listing(both)} is also an event. Put it on one side.")
    if not event and not non_event:
        event = _inferred(common)
    if not event and not non_event:
        need = "Say which is the event" if len(levels) == 2 else "List event and non_event"
        raise error(
            "event",
            f"{column.name} holds {listing(levels)}. {need}, as in "
            f"outcome: {{column: {column.name}, event: {common[-1]}}} or --event {common[-1]}."
            + OFFER_OF_CLASSES
            * (2 < len(levels) <= MOST_CLASSES),
        )
    rest = [level for level in common if level not in event and level not in non_event]
    if not rest and not (event and non_event):
        raise error("event", "every value is on one side. Leave some for the other.")
    event, non_event = event or [rest.pop(0)], non_event or [rest.pop(0)]
    if rest:
        raise table.error(
            column.name,
            f"besides the event {listing(event)} and the non-event {listing(non_event)}, the "
            f"outcome holds {listing(rest)}. List every value under outcome.event or "
            "outcome.non_event, or under missing_values."
            + OFFER_OF_CLASSES
            * (len(levels) <= MOST_CLASSES),
            column.first_row(levels.index(rest[0])),
        )
    return tuple(event), tuple(non_event)
