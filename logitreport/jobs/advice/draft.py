"""A spec as it was written, with edits that leave the rest of it as it is."""

from dataclasses import dataclass
from typing import Any

from logitreport.spec.base import name_key
from logitreport.spec.conflicts import SCORING_KEYS
from logitreport.spec.terms import TermKeys


def as_list(value: object) -> list[Any]:
    return [] if value is None else list(value) if isinstance(value, list | tuple) else [value]


def _term_keys(entry: object) -> TermKeys:
    return TermKeys.model_validate(entry if isinstance(entry, dict) else {"column": entry})


def _holds(entry: object, name: str) -> bool:
    return name_key(name) in map(name_key, _term_keys(entry).variables)


@dataclass
class Draft:
    """Each edit returns the key that it changed, beside which its reason is written."""

    keys: dict[str, Any]
    defaults: list[str]  # the predictors, if the spec lists none

    def set(self, key: str, value: object) -> str:
        self.keys[key] = value
        return key

    def set_within(self, key: str, inner: str, value: object) -> str:
        return self.set(key, {**(self.keys.get(key) or {}), inner: value})

    def set_all(self, keys: dict[str, object]) -> str:
        self.keys |= keys
        return next(iter(keys))

    def as_matched(self, name: str) -> str:
        """Without the keys that need probabilities."""
        self.keys = {key: own for key, own in self.keys.items() if key not in SCORING_KEYS}
        return self.set("matched", name)

    def _rules(self, name: str) -> dict[str, Any]:
        variables = self.keys["variables"] = dict(self.keys.get("variables") or {})
        own = next((key for key in variables if name_key(str(key)) == name_key(name)), name)
        rules = variables[own] = dict(variables.get(own) or {})
        return rules

    def set_rule(self, name: str, rule: str, value: object) -> str:
        self._rules(name)[rule] = value
        return "variables"

    def add_missing_values(self, name: str, values: list[str]) -> str:
        listed = as_list(self._rules(name).get("missing_values"))
        return self.set_rule(name, "missing_values", [*listed, *values])

    def _listed(self) -> list[Any]:
        """The predictors, written out: a list of one term would otherwise replace them all."""
        if self.keys.get("predictors") is None:
            excluded = {name_key(str(name)) for name in as_list(self.keys.pop("exclude", None))}
            return [name for name in self.defaults if name_key(name) not in excluded]
        return as_list(self.keys["predictors"])

    def leave_out(self, name: str) -> str:
        if self.keys.get("predictors") is None:
            return self.set("exclude", [*as_list(self.keys.get("exclude")), name])
        return self.set("predictors", [e for e in self._listed() if not _holds(e, name)])

    def add_term(self, entry: dict[str, str]) -> str:
        return self.set("predictors", [*self._listed(), entry])

    def replace_term(self, kind: str, name: str, entry: dict[str, str]) -> str:
        def is_old(own: object) -> bool:
            return _term_keys(own).kind == kind and _holds(own, name)

        return self.set("predictors", [entry if is_old(own) else own for own in self._listed()])

    def only_term(self, name: str, entry: dict[str, object]) -> str:
        return self.set("predictors", [entry, *(e for e in self._listed() if not _holds(e, name))])
