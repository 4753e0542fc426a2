"""What someone needs to repeat the analysis."""

import io
import json
import os
import platform
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib import metadata
from pathlib import PureWindowsPath
from typing import Any

from ruamel.yaml import YAML

from logitreport.data.typed import number_text
from logitreport.errors import InputError
from logitreport.model.coding import Coding
from logitreport.plain import PAGE_ONLY
from logitreport.sections.study import Study
from logitreport.spec.base import name_key
from logitreport.spec.terms import Term

HIDDEN = "(not shown)"


@dataclass(frozen=True)
class Run:
    """Everything that changes from one run to the next."""

    created: str
    versions: dict[str, str]


@dataclass(frozen=True)
class Recipe:
    seed: int
    r_formula: str
    spec: dict[str, Any]
    spec_text: str = field(metadata=PAGE_ONLY)
    settings: dict[str, Any] = field(metadata=PAGE_ONLY)  # with every default filled in


def now() -> datetime:
    epoch = os.environ.get("SOURCE_DATE_EPOCH")
    try:
        return datetime.fromtimestamp(int(epoch), UTC) if epoch else datetime.now().astimezone()
    except (ValueError, OverflowError, OSError):
        raise InputError(f"SOURCE_DATE_EPOCH is {epoch!r}. Set it to seconds since 1970.") from None


def run(_: object = None) -> Run:
    versions = {name: metadata.version(name) for name in ("logitreport", "numpy", "scipy")}
    return Run(now().isoformat(timespec="seconds"), versions | {"python": platform.python_version()})


def _r_name(name: str) -> str:
    plain = re.fullmatch(r"[^\W\d_][\w.]*", name)
    return name if plain else "`" + name.replace("\\", "\\\\").replace("`", "\\`") + "`"


def _r_text(values: tuple[str, ...]) -> str:
    return ", ".join(json.dumps(value, ensure_ascii=False) for value in values)


def _r_term(term: Term, codings: dict[Term, Coding]) -> str:
    name = _r_name(term.variables[0])
    if term.kind == "interaction":
        return ":".join(_r_term(part, codings) for part in term.parts()[: len(term.variables)])
    if term.kind == "square":
        return f"I({name}^2)"
    coding = codings[term]
    if term.kind == "log":
        return f"log({name})"
    if term.kind == "bins":
        return f"cut({name}, c(-Inf, {', '.join(map(number_text, term.cuts))}, Inf), right = FALSE)"
    if len(coding.knots) > 2:
        return f"rms::rcs({name}, c({', '.join(f'{knot:.8g}' for knot in coding.knots)}))"
    if coding.levels is None:
        return name
    reference = coding.levels[coding.present[0]]
    if reference == min(coding.levels, key=str.casefold) and not reference[0].isdigit():
        return name
    return f"relevel(factor({name}), {_r_text((reference,))})"


def _r_formula(study: Study) -> str:
    outcome, encoding = study.dataset.outcome, study.final.encoding
    left = f"I({_r_name(outcome.name)} %in% c({_r_text(outcome.event)}))"
    if outcome.counts:
        left = f"cbind({_r_name(outcome.event[0])}, {_r_name(outcome.non_event[0])})"
    right = [_r_term(term, encoding.coding) for term in study.final.blocks]
    if study.spec.offset is not None:
        right.append(f"offset({_r_name(study.spec.offset)})")
    return f"{left} ~ {' + '.join(right) or '1'}"


def _shareable(study: Study) -> dict[str, Any]:
    """The spec without its query, its identifiers or the folders of this machine."""
    spec = study.spec.model_dump(exclude_unset=True, exclude_none=True, by_alias=True)
    data, output = spec.setdefault("data", {}), spec.get("output", {})
    if "query" in data:
        data["query"] = HIDDEN
    elif study.dataset.account.reading.format != "frame":
        data["path"] = PureWindowsPath(data.get("path") or study.dataset.account.source).name
    unused = study.dataset.account.unused_columns
    private = {name_key(n) for n, why in unused.items() if why in ("id", "identifier", "free_text", "cluster")}
    for name in data.get("where", {}):
        if name_key(name) in private:
            data["where"][name] = HIDDEN
    for name in ("directory", "templates", "formats"):
        output.pop(name, None)
    spec.pop("previous", None)

    def brief(entries: list[dict[str, Any]]) -> list[Any]:
        return [entry.get("column", entry) for entry in entries]

    for holder in (spec, *spec.get("compare", {}).values()):
        if "predictors" in holder:
            holder["predictors"] = brief(holder["predictors"])
    if "threshold" in spec:
        spec["threshold"] = study.spec.threshold.value or study.spec.threshold.best or spec["threshold"]
    return {key: value for key, value in spec.items() if value != {}}


def compute(study: Study) -> Recipe:
    spec, text, yaml = _shareable(study), io.StringIO(), YAML(typ="safe", pure=True)
    yaml.representer.sort_base_mapping_type_on_output = False
    yaml.width = 96
    yaml.dump(spec, text)
    settings = study.spec.model_dump(exclude={"data": {"query", "path", "where"}})
    return Recipe(study.spec.seed, _r_formula(study), spec, text.getvalue(), settings)
