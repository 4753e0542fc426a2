"""Labels and shared phrases: `say`, in Python and in templates alike."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import Any

from markupsafe import Markup, escape

from logitreport.document import vocabulary
from logitreport.document.language import Language, joined, listed
from logitreport.document.numbers import MISSING, amount, exact, fixed, is_known, significant, whole
from logitreport.text import WATCHED_BY_CLASS, of_class

AFFIRMATIVE = ("1", "yes", "y", "true", "예")
LONG_LABEL = 18


@dataclass(frozen=True)
class Event:
    name: str
    label: str
    values: tuple[str, ...]
    other_values: tuple[str, ...]
    counts: bool
    classes: tuple[str, ...] = ()
    ordered: bool = False
    focus: str | None = None  # the class that an exhibit is about
    of_odds: bool = False  # against the first class, rather than of its own probability

    @property
    def echoed(self) -> bool:
        """Whether the column is named after one of its values, as Remote is."""
        values = map(str.casefold, (*self.values, *self.other_values))
        return not self.counts and self.label.casefold() in values


@dataclass(frozen=True)
class Validation:
    """How the headline figures were measured, and the threshold at which."""

    test_rows: float | None
    folds: int | None
    test_from: str | None  # the first day of an out-of-time test
    threshold: float | None = None  # without one, the likeliest class is predicted
    rule: str = "fixed"
    target: float | None = None
    chosen_on: str | None = None


@dataclass(frozen=True)
class Subject:
    """What the phrases need to know about a report."""

    level: float
    labels: Mapping[str, str]
    units: Mapping[str, str | None]
    terms: Mapping[str, tuple[str, tuple[str, ...]]] = field(default_factory=dict)  # wording, names
    # For each of the model's columns, its factors' terms and levels. Without it, names are shown.
    # A nominal model's class is the level of a nameless term.
    columns: Mapping[str, tuple[tuple[str, str], ...]] = field(default_factory=dict)
    event: Event | None = None
    validation: Validation | None = None


def _fields(result: object) -> Mapping[str, Any]:
    """Python passes a typed result, and a template its plain form."""
    return result if isinstance(result, Mapping) else vars(result)


class Words(Language):
    no_value = MISSING

    def __init__(self, translations: Mapping[str, str], subject: Subject) -> None:
        super().__init__(translations)
        self._subject = subject
        self.samples = self.each(vocabulary.SAMPLES)
        if subject.validation and subject.validation.test_from:
            self.samples["test"] = self("Out-of-time test")
        self.metrics = self.each(vocabulary.METRICS)
        if subject.event and subject.event.classes:
            self.metrics["auc"] = self("AUC, mean over classes")
            for name, metric in product(subject.event.classes, WATCHED_BY_CLASS):
                self.metrics[of_class(metric, name)] = joined(self.metrics[metric], ", ", name)
        self.methods = self.each(vocabulary.METHODS)
        self.left_out = self.each(vocabulary.LEFT_OUT)
        self.verdicts = self.each(vocabulary.VERDICTS)
        self.findings = self.each(vocabulary.FINDINGS)

    def about(self, name: str, of_odds: bool = False) -> "Words":
        """With one class as the event."""
        assert self._subject.event is not None
        event = replace(self._subject.event, focus=name, of_odds=of_odds)
        return Words(self._translations, replace(self._subject, event=event))

    def each(self, messages: Mapping[str, str]) -> dict[str, Markup]:
        return {key: self(message) for key, message in messages.items()}

    def percent_level(self) -> Markup:
        return joined(exact(100 * self._subject.level), "%")

    def ci(self) -> Markup:
        return self("%(level)s CI", level=self.percent_level())

    def between(self, low: str, high: str) -> Markup:
        return self("%(ci)s %(low)s to %(high)s", ci=self.ci(), low=low, high=high)

    def label(self, name: str) -> Markup:
        return escape(self._subject.labels.get(name, name))

    def with_unit(self, name: str) -> Markup:
        unit = self._subject.units.get(name)
        said = unit and unit.casefold() in re.split(r"[ ()]", self.label(name).casefold())
        return joined(self.label(name), unit and not said and f" ({unit})")

    def term(self, name: str) -> Markup:
        wording, variables = self._subject.terms.get(name, ("%(name)s", (name,)))
        return self(wording, name=listed(map(self.label, variables), " × "))

    def terms(self, names: Sequence[str], most: int = 8) -> Markup:
        shown = [self.term(name) for name in names[:most]]
        if len(names) > most:
            return joined(listed(shown), " ", self("and %(count)s more", count=len(names) - most))
        return self.enumerated(shown) or self("no terms")

    def enumerated(self, texts: Sequence[str]) -> Markup:
        return joined(listed(texts[:-1]), *texts[-1:], between=self(" and "))

    def _class_event(self, event: Event) -> Markup:
        if event.focus is None and event.ordered:
            return self("a higher class of %(name)s", name=event.label)
        if event.focus is None:
            return escape(event.label)
        if event.of_odds:
            return self(
                "“%(name)s” rather than “%(base)s”", name=event.focus, base=event.classes[0]
            )
        return self("“%(name)s”", name=event.focus)

    def events_of_n(self) -> Markup:
        """A column's heading. Among classes, the one in focus is counted, or else the last."""
        if (event := self._subject.event) is None or not event.classes:
            return self("Events / n")
        return escape(f"{(event.focus or event.classes[-1]).replace(' / ', '/')} / n")

    def event(self) -> Markup:
        event = self._subject.event
        assert event is not None
        if event.classes:
            return self._class_event(event)
        values = " / ".join(event.values)
        said_yes = event.counts or re.sub(r"^1[_ .]+", "", values.lower()) in AFFIRMATIVE
        if event.label != event.name and said_yes:
            return escape(event.label)
        if (said_yes and values != "1") or event.echoed:
            return self("“%(name)s”", name=values if event.echoed else event.label)
        return self("the event (%(name)s = %(value)s)", name=event.label, value=values)

    def event_defined(self) -> Markup:
        event = self._subject.event
        assert event is not None
        values = " / ".join(event.values)
        return (
            self("“%(name)s”", name=values) if event.echoed else escape(f"{event.label} = {values}")
        )

    def side(self, is_event: bool) -> Markup:
        event = self._subject.event
        assert event is not None
        if event.counts:
            return self("Events") if is_event else self("Non-events")
        values = " / ".join(event.values if is_event else event.other_values)
        brief = event.echoed or (len(event.label) > LONG_LABEL and not values.isdigit())
        return escape(values if brief else f"{event.label} = {values}")

    def step(self, name: str, size: float) -> Markup:
        unit, shown = self._subject.units[name], exact(size)
        if unit == "%":
            return self.plural(
                "%(size)s percentage point", "%(size)s percentage points", size, size=shown
            )
        if unit:
            return escape(amount(size, unit))
        return self.plural("%(size)s unit", "%(size)s units", size, size=shown)

    def per(self, name: str, size: float) -> Markup:
        return self("per %(step)s", step=self.step(name, size))

    def named(self, name: str) -> Markup:
        """A column in a table's first cell: by its labels, or for a program by its name."""
        return self.column(name) if name in self._subject.columns else escape(name)

    def column(self, name: str) -> Markup:
        """One of the model's columns, such as `wc[yes]`, by its labels."""
        if (parts := self._subject.columns.get(name)) is None:
            return self.label(name)
        classes = (level for term, level in parts if not term)
        factors = (joined(self.term(term), level, between=": ") for term, level in parts if term)
        return joined(*classes, listed(factors, " × ") or self("Intercept"), between=": ")

    def coefficient(self, name: str, size: float | None = None) -> Markup:
        parts = self._subject.columns.get(name)
        per = self.per(parts[-1][0] if parts else name, size) if size and size != 1 else None
        return joined(self.column(name), per, between=", ")

    def settings(self, values: Mapping[str, float | str], digits: int = 3) -> Markup:
        return listed(joined(self.label(n), " = ", exact(v, digits)) for n, v in values.items())

    def absence(self, name: str, row: object) -> Markup:
        """For a row of the odds-ratio table that is about a code, or about being missing."""
        own = _fields(row)
        value = self("missing") if own["kind"] == "missing" else own["value"]
        if isinstance(own["against"], str):
            return escape(value)
        return self(
            "%(value)s vs the median, %(median)s", value=value, median=exact(own["against"])
        )

    def one_against_zero(self) -> Markup:
        return Markup(str(self("%(value)s vs %(base)s", value=1, base=0)).replace(" ", "\u00a0"))

    def comparison(self, name: str, row: object) -> Markup:
        """What a row of the odds-ratio table compares."""
        own = _fields(row)
        if own["kind"] == "step":
            return self.per(name, own["value"])
        if own["kind"] == "doubling":
            return self("per doubling")
        if own["kind"] in ("special", "missing") and not isinstance(own["against"], str):
            return self.absence(name, row)
        return self("%(value)s vs %(base)s", value=exact(own["value"]), base=exact(own["against"]))

    def statistic(self, test: object) -> Markup:
        own = _fields(test)
        if not is_known(own["f"]):
            return self(
                "χ² = %(statistic)s on %(df)s degrees of freedom",
                statistic=fixed(own["statistic"], 1),
                df=own["df"],
            )
        return self(
            "F = %(statistic)s on %(df)s and %(residual)s degrees of freedom",
            statistic=fixed(own["f"]),
            df=own["df"],
            residual=whole(own["residual_df"]),
        )

    def drifting(self, name: str | None) -> Markup:
        """A predictor, or without one the score."""
        of_classes = self._subject.event and self._subject.event.classes
        score = self("the predicted class") if of_classes else self("the predicted risk")
        return self.label(name) if name else score

    def rule(self, check: object) -> Markup:
        own = _fields(check)
        if own["rule"] == "forbid":
            return self("Forbidden finding: %(name)s", name=self.findings[own["value"]])
        if own["rule"] == "psi":
            return self("PSI of %(name)s", name=self.drifting(own["term"]))
        return (self.metrics | self.each(vocabulary.COUNTS))[own["rule"]]

    def held_out(self) -> Markup:
        how = self._subject.validation
        assert how is not None
        if how.test_rows is not None and how.test_from:
            return self(
                "Measured in an out-of-time test, on the %(n)s rows from %(date)s on. Only earlier "
                "rows built the model.",
                n=whole(how.test_rows),
                date=how.test_from,
            )
        if how.test_rows is not None:
            return self(
                "Measured on %(n)s test rows that took no part in building the model.",
                n=whole(how.test_rows),
            )
        return self(
            "Measured by %(folds)s-fold cross-validation, which rebuilds the model from the start "
            "in each fold.",
            folds=how.folds,
        )

    def threshold_rule(self) -> Markup:
        how = self._subject.validation
        assert how is not None
        if how.threshold is None:
            return self("Each row’s predicted class is its likeliest.")
        if how.rule == "fixed":
            return self(
                "An event is predicted at a probability of %(value)s or more.",
                value=exact(how.threshold),
            )
        aim = self(vocabulary.THRESHOLD_AIMS[how.rule], target=exact(how.target))
        if how.chosen_on == "validation":
            return self(
                "An event is predicted at a probability of %(value)s or more, the threshold that "
                "gave %(aim)s on the validation rows.",
                value=significant(how.threshold),
                aim=aim,
            )
        return self(
            "An event is predicted at a probability of %(value)s or more, the threshold that gave "
            "%(aim)s on cross-validated predictions of the training rows.",
            value=significant(how.threshold),
            aim=aim,
        )
