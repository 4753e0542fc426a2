"""Findings and failed checks, gathered for the small template that words each kind."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from markupsafe import Markup

from logitreport.document.language import joined, listed
from logitreport.document.numbers import exact, percent, significant
from logitreport.document.words import Words
from logitreport.errors import Finding, FindingCode
from logitreport.sections.findings.checks import Check, alarm_codes
from logitreport.sections.findings.context import Context
from logitreport.sections.findings.failures import Failure, failures
from logitreport.sections.monitoring.drift import Moved

MOST_NAMED, MOST_RATES = 5, 3
# How many findings of a code are described one by one. The others are only named.
DESCRIBED: dict[FindingCode, int] = {
    "aliased": 3, "beyond_training": 3, "drift": 6, "left_out": 6, "more_missing": 3,
    "suspect_code": 4,
}  # fmt: skip
# The figure by which the worst of a code's findings is known.
WORST_BY: dict[FindingCode, str] = {
    "drift": "psi", "leakage": "auc", "new_levels": "share", "newly_missing": "share",
    "out_of_range": "share", "unscored": "share",
}  # fmt: skip


@dataclass(frozen=True)
class Described:
    term: str | None
    figures: dict[str, Any]  # the finding's own, and any that `_DETAILS` adds
    periods: str | None = None


@dataclass(frozen=True)
class Group:
    """Every finding of one code."""

    code: FindingCode
    title: str
    warning: bool
    count: int
    names: str  # of their terms
    periods: str | None
    described: list[Described]  # the worst, where there is such a thing, or else the first few
    others: str | None  # the names of the rest
    others_count: int


def _aliased(found: list[Finding], say: Words, _: Context) -> list[Described]:
    def name(finding: Finding) -> str:
        columns = finding.figures["columns"]
        if finding.figures["whole"]:
            return say.term(finding.term or "")
        return joined(listed(map(say.column, columns[:3])), "…" * (len(columns) > 3))

    return [Described(f.term, f.figures | {"name": name(f)}) for f in found]


def _moved_group(
    name: Markup, moved: Moved, write: Callable[[float | None], str], say: Words
) -> Markup:
    if moved.kind == "level":
        return joined(name, " = ", moved.level)
    if moved.kind == "missing":
        return say("%(name)s missing", name=name)
    if moved.kind == "new":
        return say("an unknown value of %(name)s", name=name)
    if moved.kind == "outside":
        return say("%(name)s out of range", name=name)
    if moved.above is None:
        return joined(name, " ≤ ", write(moved.up_to))
    if moved.up_to is None:
        return joined(name, " > ", write(moved.above))
    return joined(write(moved.above), " < ", name, " ≤ ", write(moved.up_to))


def _drift(found: list[Finding], say: Words, _: Context) -> list[Described]:
    """For each predictor, its worst period."""
    described = []
    for term in dict.fromkeys(finding.term for finding in found):
        own = max((f.figures for f in found if f.term == term), key=lambda figures: figures["psi"])
        group = _moved_group(say.drifting(term), own["moved"], exact if term else percent, say)
        differs = significant(own["mean"]) != significant(own["mean_in_training"])
        mean_moved = own["moved"].kind == "range" and term is not None and differs
        described.append(Described(term, own | {"group": group, "mean_moved": mean_moved}))
    return described


def _miscalibration(found: list[Finding], *_: object) -> list[Described]:
    own = found[0].figures
    if own["kind"] == "intercept":
        risks = "too_low" if own["intercept"] > 0 else "too_high"
    else:
        risks = "too_extreme" if own["slope"] < 1 else "too_moderate"
    return [Described(None, own | {"risks": risks})]


def _new_levels(found: list[Finding], *_: object) -> list[Described]:
    levels = list(dict.fromkeys(level for f in found for level in f.figures["levels"]))
    return [Described(None, _worst(found).figures | {"levels": levels[:MOST_NAMED]})]


def _performance_drop(found: list[Finding], _: Words, context: Context) -> list[Described]:
    """For each metric, its latest period."""
    described = []
    for metric in sorted({finding.figures["metric"] for finding in found}):
        own = [finding.figures for finding in found if finding.figures["metric"] == metric]
        described.append(Described(None, own[-1], context.periods(f["period"] for f in own)))
    return described


def _grade_name(figures: dict[str, Any], say: Words) -> Markup:
    if (grade := figures["grade"]) is None:
        return say("All rows")
    if figures["of_card"]:
        return say("Grade %(number)s", number=grade)
    return say("Risk group %(number)s", number=grade)


def _unexpected_rate(found: list[Finding], say: Words, context: Context) -> list[Described]:
    """For all rows and then each grade, its latest period. The first few have their figures."""
    described = []
    for grade in sorted({finding.figures["grade"] or 0 for finding in found}):
        own = [finding.figures for finding in found if (finding.figures["grade"] or 0) == grade]
        figures = own[-1] | {"group": _grade_name(own[-1], say)}
        described.append(Described(None, figures, context.periods(f["period"] for f in own)))
    rest = listed(own.figures["group"] for own in described[MOST_RATES:])
    return [replace(own, figures=own.figures | {"rest": rest}) for own in described[:MOST_RATES]]


def _separation(found: list[Finding], *_: object) -> list[Described]:
    complete = [finding for finding in found if finding.figures["complete"]]
    absent = all(finding.figures["absent"] for finding in found)
    terms = [term for finding in complete or found for term in finding.figures["terms"]]
    return [
        Described(
            None, found[0].figures | {"complete": bool(complete), "terms": terms, "absent": absent}
        )
    ]


_DETAILS: dict[FindingCode, Callable[[list[Finding], Words, Context], list[Described]]] = {
    "aliased": _aliased,
    "drift": _drift,
    "miscalibration": _miscalibration,
    "new_levels": _new_levels,
    "performance_drop": _performance_drop,
    "separation": _separation,
    "unexpected_rate": _unexpected_rate,
}


def _worst(found: list[Finding]) -> Finding:
    return max(found, key=lambda finding: finding.figures[WORST_BY[finding.code]])


def _names(found: list[Finding], say: Words) -> Markup:
    return say.terms(list(dict.fromkeys(f.term for f in found if f.term)), MOST_NAMED)


def _group(found: list[Finding], say: Words, context: Context) -> Group:
    code = found[0].code
    most = DESCRIBED.get(code, len(found) if code in _DETAILS else 1)
    if code in _DETAILS:
        described = _DETAILS[code](found, say, context)
    else:
        described = [
            Described(f.term, f.figures) for f in ([_worst(found)] if code in WORST_BY else found)
        ]
    leading = [_worst(found)] if code == "out_of_range" else []  # its value is the example given
    return Group(
        code=code,
        title=say.findings[code],
        warning=found[0].severity == "warning",
        count=len(found),
        names=_names([*leading, *found], say),
        periods=context.periods(finding.figures.get("period") for finding in found),
        described=described[:most],
        others=_names(found[most:], say) if found[most:] else None,
        others_count=len(found[most:]),
    )


@dataclass(frozen=True)
class Cautions:
    alarms: list[Group]
    others: list[Group]
    failed_checks: int
    failures: list[Failure]
    offset_alone: bool


def cautions(
    findings: list[Finding], checks: list[Check], say: Words, context: Context
) -> Cautions:
    by_code, alarms = defaultdict(list), alarm_codes(findings)
    for finding in findings:
        by_code[finding.code].append(finding)
    groups = [_group(found, say, context) for found in by_code.values()]
    failed = [check for check in checks if not check.passed]
    return Cautions(
        [group for group in groups if group.code in alarms],
        [group for group in groups if group.code not in alarms],
        len(failed),
        list(failures(failed, say, context)),
        context.offset_alone,
    )
