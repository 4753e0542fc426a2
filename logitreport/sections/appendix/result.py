"""What someone needs to repeat the analysis."""

import json
import os
import platform
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime
from importlib import metadata
from typing import Any

from logitreport.data.cells.numbers import number_text
from logitreport.data.dataset import Account
from logitreport.errors import InputError
from logitreport.model.terms.coding import Coding
from logitreport.plain import PAGE_ONLY
from logitreport.sections.part import Part
from logitreport.sections.study.study import Study
from logitreport.spec.base import name_key
from logitreport.spec.dump import dump

HIDDEN = "not shown"
PRIVATE = ("id", "identifier", "free_text", "cluster", "matched")
LOCAL = ("directory", "templates", "formats", "figures")


@dataclass(frozen=True)
class Run:
    """Everything that changes from one run to the next."""

    created: str
    versions: dict[str, str]


@dataclass(frozen=True)
class Recipe:
    seed: int
    r_formula: str | None
    spec: str
    settings: dict[str, Any] = field(metadata=PAGE_ONLY)  # with every default filled in


def now() -> datetime:
    epoch = os.environ.get("SOURCE_DATE_EPOCH")
    try:
        return datetime.fromtimestamp(int(epoch), UTC) if epoch else datetime.now().astimezone()
    except (ValueError, OverflowError, OSError):
        raise InputError(f"SOURCE_DATE_EPOCH is {epoch!r}. Set it to seconds since 1970.") from None


def this_run() -> Run:
    versions = {name: metadata.version(name) for name in ("logitreport", "numpy", "scipy")}
    return Run(
        now().isoformat(timespec="seconds"), versions | {"python": platform.python_version()}
    )


def _r_name(name: str) -> str:
    plain = re.fullmatch(r"[^\W\d_][\w.]*", name)
    return name if plain else "`" + name.replace("\\", "\\\\").replace("`", "\\`") + "`"


def _r_text(values: tuple[str, ...]) -> str:
    return ", ".join(json.dumps(value, ensure_ascii=False) for value in values)


def _r_transform(coding: Coding, is_factor: bool) -> str:
    name = _r_name(coding.variable)
    if coding.special:
        codes = ", ".join(map(number_text, coding.special))
        name = f"replace({name}, {name} %in% c({codes}), {coding.fill:.8g})"
    if coding.levels is None or not is_factor:
        return coding.term.r_call(name, coding.knots)
    reference = coding.levels[coding.present[0]]
    if reference == min(coding.levels, key=str.casefold) and not reference[0].isdigit():
        return name
    return f"relevel(factor({name}), {_r_text((reference,))})"


def _r_formula(study: Study) -> str:
    outcome, encoding = study.dataset.outcome, study.fit.final.encoding
    left = f"I({_r_name(outcome.name)} %in% c({_r_text(outcome.event)}))"
    if outcome.counts:
        left = f"cbind({_r_name(outcome.event[0])}, {_r_name(outcome.non_event[0])})"
    if outcome.classes:
        function = "ordered" if outcome.classes.ordered else "factor"
        left = f"{function}({_r_name(outcome.name)}, c({_r_text(outcome.classes.names)}))"
    written = {
        term: _r_transform(coding, study.dataset.variables[coding.variable].levels is not None)
        for term, coding in encoding.coding.items()
    }
    right = [term.r_formula(written) for term in study.fit.final.blocks]
    marked = ((coding.variable, code) for coding in encoding.codings for code in coding.marked)
    right += [f"I({_r_name(name)} == {number_text(code)})" for name, code in dict.fromkeys(marked)]
    if study.spec.sets is not None:
        right.append(f"strata({_r_name(study.spec.sets)})")
    if study.spec.offset is not None:
        right.append(f"offset({_r_name(study.spec.offset)})")
    return f"{left} ~ {' + '.join(right) or '1'}"


def private_names(account: Account) -> set[str]:
    return {name_key(name) for name, why in account.unused_columns.items() if why in PRIVATE}


def shareable(study: Study) -> dict[str, Any]:
    """The spec as written, without its query, its identifiers or this machine's folders."""
    spec = dict(study.job.written)
    account, keys = study.dataset.account, study.spec.data
    data = dict(spec["data"]) if isinstance(spec.get("data"), dict) else {}
    if keys.query is not None:
        data["query"] = HIDDEN
    elif account.reading.format != "frame" or keys.path is not None:
        data["path"] = account.source if account.reading.format != "frame" else None
    if account.reading.sheet is not None:
        data["sheet"] = account.reading.sheet
    private = private_names(account)
    if data.get("where"):
        data["where"] = {
            n: HIDDEN if name_key(str(n)) in private else c for n, c in data["where"].items()
        }
    if spec.get("variables"):
        spec["variables"] = {
            n: v for n, v in spec["variables"].items() if name_key(str(n)) not in private
        }
    output = {
        key: value for key, value in dict(spec.get("output") or {}).items() if key not in LOCAL
    }
    return spec | {"data": data or None, "output": output or None, "previous": None}


def compute(study: Study) -> Recipe:
    settings = study.spec.model_dump(exclude={"data": {"query", "path", "where"}})
    settings["missing"] = study.spec.missing.kind
    learned = any(own.binning for own in study.fit.final.encoding.codings)
    formula = None if study.spec.model.is_smooth or learned else _r_formula(study)
    return Recipe(study.spec.seed, formula, dump(shareable(study)), settings)


RECIPE = Part(compute)
