"""`init`: a first spec, fitted to a table."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from logitreport.data.cells.numbers import number_text
from logitreport.data.dataset import Dataset
from logitreport.data.reader import Reader, lacks_outcome, outcome_columns
from logitreport.data.rows import is_missing
from logitreport.data.study_design import SAMPLE_WORDS
from logitreport.data.table import Table
from logitreport.errors import Finding, InputError
from logitreport.jobs.design_starter import DESIGN_REASONS, design_keys
from logitreport.jobs.method_starter import incomplete_share, method_lines, needs_the_smooth_model
from logitreport.jobs.score_starter import score_spec
from logitreport.model.imputation.imputer import usual_count
from logitreport.model.preparation import Prepared, prepare
from logitreport.model.references import FEWEST_KNOWN
from logitreport.spec.base import name_key
from logitreport.spec.conflicts import could_impute
from logitreport.spec.dump import comment, dump, flow
from logitreport.spec.load import Job, KeyProblem, Origin, load_job
from logitreport.stats.arrays import map_threads

THIN_REFERENCE = 0.25  # of the commonest class
MOSTLY_MISSING, FEW_INCOMPLETE = 0.4, 0.05
IMPUTATION_WORK, FEWEST_IMPUTATIONS = 2e8, 5
# A code gets an indicator with this many rows and of each outcome, or with this share of all rows.
CODE_ROWS, CODE_OUTCOMES, CODE_SHARE = 10, 3, 0.05


@dataclass(frozen=True)
class Starter:
    text: str
    findings: tuple[Finding, ...]  # on what it assumes


def _job(keys: dict[str, Any]) -> Job:
    return replace(load_job(keys), origin=Origin(None))


def _names_samples(reader: Reader, name: str) -> bool:
    """Longer and longer parts of the column are asked, since the first cells usually settle it."""
    for count in (3, 100, len(reader.table)):
        part = replace(reader.table, columns={name: reader.table.columns[name][:count]})
        words = {level.casefold() for level in Reader(reader.job, part).labels(name).levels or ()}
        if not words <= SAMPLE_WORDS.keys():
            return False
    return len(words) > 1


def _roles(keys: dict[str, Any], table: Table) -> dict[str, Any]:
    """Keys for the columns that assign samples or folds, or that would cost too many rows."""
    lacking = lacks_outcome(table, outcome_columns(Reader(_job(keys), table)))
    table = table.take(np.flatnonzero(~lacking)) if lacking.any() else table
    reader, roles = Reader(_job(keys), table), dict[str, Any]()
    exposure = reader.job.spec.exposure
    asked = {table.find(keys["outcome"]["column"]), exposure and table.find(exposure.column)}
    others = []
    for name in (name for name in table.columns if name not in asked):
        named_fold = re.fullmatch(r"(cv.?)?folds?(.?id)?", name.casefold())
        if _names_samples(reader, name):
            roles.setdefault("validation", {}).setdefault("column", name)
        elif named_fold and 3 <= len(reader.labels(name).levels or ()) <= 100:
            roles.setdefault("validation", {}).setdefault("fold_column", name)
        else:
            others.append(name)
    if (exposure or reader.job.spec.sets) and "validation" in roles:  # these use every row
        roles["exclude"] = list(roles.pop("validation").values())
    missing = map_threads(reader.cells.missing, others, len(table) * len(others))
    gaps = {n: gap for n, gap in zip(others, missing, strict=True) if gap.any() and not gap.all()}
    kept_whole = reader.job.spec.missing.kind != "drop" or _would_impute(keys)
    for name in sorted(gaps, key=lambda name: -gaps[name].sum()):
        sparse = gaps[name].mean() > MOSTLY_MISSING and not reader.job.spec.for_prediction
        sparse = sparse or (~gaps[name]).sum() < 2 * FEWEST_KNOWN
        if not sparse and (kept_whole or np.logical_or.reduce(list(gaps.values())).mean() <= 0.5):
            break
        roles.setdefault("exclude", []).append(name)
        del gaps[name]
    return roles


def _would_impute(keys: dict[str, Any]) -> bool:
    return "missing" not in keys and could_impute(_job(keys).spec)


def _skipped(keys: dict[str, Any], dataset: Dataset) -> list[str]:
    """Columns that can be neither imputed nor required without losing a whole level of another."""
    exposure = _job(keys).spec.exposure
    names = (f.term or "" for f in dataset.findings if f.code == "missing_by_design")
    return [name for name in names if not exposure or name_key(name) != name_key(exposure.column)]


def _imputation(prepared: Prepared) -> object:
    """Fewer than usual, where the usual number would take minutes."""
    dataset, share = prepared.dataset, incomplete_share(prepared)
    lacking = (v for n, v in dataset.variables.items() if is_missing(dataset.rows.columns[n]).any())
    regressions = sum(2 * len(own.levels) if own.levels else 1 for own in lacking)
    work = len(dataset.rows) * (prepared.width + 20) * (regressions + 5 + prepared.width / 10)
    affordable = max(int(IMPUTATION_WORK / work), FEWEST_IMPUTATIONS)
    return (
        "multiple"
        if affordable >= usual_count(share)
        else {"kind": "multiple", "imputations": affordable}
    )


def _settled_codes(dataset: Dataset) -> dict[str, dict[str, list[str]]]:
    """For each column, which suspect codes get an indicator and which count as missing."""
    rows, settled = dataset.rows, dict[str, dict[str, list[str]]]()
    size = rows.sampling.observations
    for name, codes in dataset.unsettled_codes.items():
        for code in codes:
            own = size * (rows.columns[name] == code)
            total, rarer = own.sum(), rows.rarer(rows.by_class(own))
            estimable = rarer >= CODE_OUTCOMES or total > CODE_SHARE * size.sum()
            key = "special_values" if total >= CODE_ROWS and estimable else "missing_values"
            settled.setdefault(name, {}).setdefault(key, []).append(number_text(code))
    return settled


def _add_rules(keys: dict[str, Any], name: str, rules: dict[str, list[str]]) -> None:
    variables = keys.setdefault("variables", {})
    own = next((written for written in variables if name_key(written) == name_key(name)), name)
    entry = variables.setdefault(own, {})
    for key, values in rules.items():
        earlier = entry.get(key, [])
        entry[key] = [*(earlier if isinstance(earlier, list) else [earlier]), *values]


def _choose_reference(keys: dict[str, Any], dataset: Dataset) -> None:
    """Every nominal class is compared with the first, so a thin one blurs them all."""
    outcome, rows = dataset.outcome, dataset.rows
    if (
        outcome.classes
        and not outcome.classes.ordered
        and not dataset.rules[outcome.name].given("reference", "levels")
    ):
        sizes = rows.by_class(rows.sampling.observations)
        if sizes[0] < THIN_REFERENCE * sizes.max():
            own = keys.setdefault("variables", {}).setdefault(keys["outcome"]["column"], {})
            own["reference"] = outcome.names[sizes.argmax()]


def _lines(keys: dict[str, Any], prepared: Prepared, given: dict[str, Any]) -> list[str]:
    dataset = prepared.dataset
    variables = list(dataset.variables.values())
    reasons = DESIGN_REASONS | {
        "matched": "Its groups have equally many events. If they aren't matched sets, write false.",
        "missing": "Dropping incomplete rows would lose over 5% of them. If fewer imputations "
        "than usual are set, that is for speed.",
        "exclude": "These assign samples, lack too many values, or are blank throughout a level of "
        "another column, as a skipped question is.",
        "model": "There are too many columns for these rows, so every effect is shrunk. For the "
        "usual odds ratios, remove this line and list a few predictors.",
        "validation": "The table says which rows are held out.",
        "variables": "These values look like codes. Each special value has its own effect; those "
        "with too few rows count as missing. If they are real, write missing_values: [] instead.",
    }
    if not any(own.keys() - {"reference"} for own in keys.get("variables", {}).values()):
        reasons["variables"] = "The first class has few rows, so the commonest is the reference."
    lines = []
    for key, value in keys.items():
        lines += [comment(reasons[key])] if key in reasons and key not in given else []
        lines.append(dump({key: value}))
    exposure = prepared.terms[0].name if "exposure" in keys else None
    names = [variable.name for variable in variables if variable.name != exposure]
    choice = "Every usable column is a predictor. To choose, edit and uncomment:"
    if exposure:
        choice = (
            "Every usable column is adjusted for. Keep only the confounders, and no effect of the "
            "exposure: edit and uncomment."
        )
    lines += ["", comment(choice)]
    lines.append(
        f"# predictors: {flow(names[:30])}" + f"  # and {len(names) - 30} more" * (len(names) > 30)
    )
    if numeric := [variable.name for variable in variables if variable.levels is None]:
        example = f"{flow(numeric[0])}: {{label: A plain name, unit: units, per: 1}}"
        lines += [
            comment(
                "Labels and units go into the report's sentences. Give coded categories "
                "type: categorical."
            ),
            f"# Under variables above, as in {example}"
            if "variables" in keys
            else f"# variables: {{{example}}}",
        ]
    if unsettled := next((f for f in dataset.findings if f.code == "survey_design"), None):
        lines.append(
            comment(
                f"If this is a survey, choose among {', '.join(unsettled.figures['columns'][:12])} "
                "for weights: {column: NAME, kind: sampling}, strata and cluster."
            )
        )
    reasons = {f.term or "": f.figures["reason"] for f in dataset.findings if f.code == "left_out"}
    if left_out := [f"{name} ({why.replace('_', ' ')})" for name, why in reasons.items()]:
        lines.append(comment(f"Left out: {', '.join(left_out[:30])}."))
    lines += _exposure_hints(exposure, names) if exposure else []
    return lines + method_lines(keys, _job(keys).spec, prepared)


def _exposure_hints(exposure: str, covariates: list[str]) -> list[str]:
    example = {
        "column": exposure,
        "models": {"Model 1": covariates[:2]},
        "subgroups": covariates[:1],
    }
    hint = "For rival models and subgroups, write this instead. For a trial, add randomised: true."
    return ["", comment(hint), f"# exposure: {flow(example)}"]


def starter_spec(
    table: Table, path: Path, outcome: str, event: str | None, given: dict[str, Any]
) -> Starter:
    """`path` is the table's, as the spec should name it. Keys already `given` are kept."""
    given_outcome = given["outcome"] if isinstance(given.get("outcome"), dict) else {}
    data = {"path": path.as_posix(), **given.get("data", {})}
    keys: dict[str, Any] = {"data": data, "outcome": {"column": outcome} | given_outcome}
    keys |= {key: value for key, value in given.items() if key not in keys}
    if event is not None:
        keys["outcome"]["event"] = event
    if "given" in keys:
        return Starter(*score_spec(keys, table))
    basic = dump(keys | {"data": data | {"path": table.file}}, "  ")

    def with_roles(skipped: Sequence[str] = ()) -> Prepared:
        """Incomplete rows are kept for now, if they could be imputed."""
        roles = _roles(keys, table)
        if skipped:
            roles["exclude"] = [*roles.get("exclude", ()), *skipped]
        if "predictors" in keys:
            roles.pop("exclude", None)
        keys.update({key: value for key, value in roles.items() if key not in given})
        trial = {"missing": "multiple"} if _would_impute(keys) else {}
        return prepare(_job(keys | trial), table.copy, refuse_doubts=False)

    try:
        found = with_roles()
        design, settled = design_keys(_job(keys).spec, found.dataset), _settled_codes(found.dataset)
        keys |= design
        if "matched" in design and "validation" not in given:
            keys.pop("validation", None)
        for name, rules in settled.items():
            _add_rules(keys, name, rules)
        skipped = [] if "missing" in given else _skipped(keys, found.dataset)
        if is_smooth := needs_the_smooth_model(_job(keys).spec, found):
            keys["model"] = {"estimator": "smooth", **keys.get("model", {})}
        if design or settled or skipped or is_smooth:
            found = with_roles(skipped)
        _choose_reference(keys, found.dataset)
        if _would_impute(keys) and incomplete_share(found) > FEW_INCOMPLETE:
            keys["missing"] = _imputation(found)
    except InputError as error:
        if any(isinstance(problem, KeyProblem) for problem in error.problems):
            raise
        hint = f"\nTo give settings, start a spec with these lines and run that:\n{basic}"
        raise InputError(*error.problems[:-1], error.problems[-1] + hint) from None
    if found.dataset.outcome.event:
        keys["outcome"].setdefault("event", found.dataset.outcome.event[0])
    assumed = (
        Finding("suspect_code", "warning", name, {"special_values": [], "missing_values": []} | own)
        for name, own in settled.items()
    )
    return Starter("\n".join(_lines(keys, found, given)) + "\n", tuple(assumed))
