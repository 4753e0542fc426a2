"""What a job says as it ends, for a terminal or a log."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from logitreport.data.periods import WHOLE
from logitreport.errors import Finding
from logitreport.sections.exposure.cells import stated
from logitreport.sections.exposure.result import Exposure
from logitreport.sections.findings.checks import Check, alarms_among
from logitreport.sections.monitoring.drift import Moved
from logitreport.sections.results import Results
from logitreport.sections.summary.exposure import MOST_COMPARISONS
from logitreport.spec.study_keys import FINAL_MODEL_NAME

MOST_ALARM_LINES = 12


class Line(NamedTuple):
    """A quiet run prints all but those of level `info`."""

    text: str
    level: Literal["info", "warning", "error"] = "info"
    event: str = "result"


def model_line(results: Results) -> str:
    if results.headline is None:
        return f"Fitted by the conditional likelihood of {results.model.sets:,} matched sets."
    sample = results.headline.sample
    auc = results.evaluation[sample].metrics["auc"]
    where = "on the test rows" if sample == "test" else "in cross-validation"
    if auc.reason is not None:
        return f"The AUC is undefined {where}."
    name = "Mean AUC" if results.classes else "AUC"
    return f"{name} {auc.value:.3f} ({auc.low:.3f} to {auc.high:.3f}) {where}."


def exposure_lines(results: Results) -> Iterator[str]:
    assert results.exposure is not None
    if results.model.kind != "nominal":
        yield from _ratio_lines(results.exposure, "")
    for name in list(results.model.classes)[:MOST_COMPARISONS]:
        yield from _ratio_lines(results.classes[name].exposure or results.exposure, f", for {name}")


def _ratio_lines(exposure: Exposure, of_class: str) -> Iterator[str]:
    for compared in exposure.compared[:MOST_COMPARISONS]:
        own = stated(exposure.models[FINAL_MODEL_NAME][compared.key], compared)
        step = f" per {compared.value:g}" if compared.kind == "step" else ""
        step = " per doubling" if compared.kind == "doubling" else step
        figures = f"{own.odds_ratio:.3g} ({own.or_low:.3g} to {own.or_high:.3g})"
        figures = figures if own.p >= 0 else "undefined"
        yield f"Odds ratio of {compared.key}{step}{of_class}: {figures}."


def _when(period: str | None) -> str:
    return f" in {period}" if period not in (None, WHOLE) else ""


def failed_rules(checks: list[Check]) -> Iterator[Line]:
    for check in (check for check in checks if not check.passed):
        subject = (
            f"psi of {check.term or 'the predicted risk'}" if check.rule == "psi" else check.rule
        )
        ends = {"min": check.min, "max": check.max}
        limits = ", ".join(f"{end} {limit:g}" for end, limit in ends.items() if limit is not None)
        if isinstance(check.value, str):
            found = f"found {check.value}"
        else:
            found = f"is {check.value:.4g} ({limits})".replace("is nan", "is undefined")
        yield Line(f"Check failed: {subject}{_when(check.period)} {found}.", "error")


def _group(moved: Moved) -> str:
    if moved.kind != "range":
        kinds = {"missing": "missing", "new": "with new values", "outside": "out of range"}
        return kinds.get(moved.kind, f"at {moved.level}")
    ends = {"above": moved.above, "up to": moved.up_to}
    return " and ".join(f"{side} {end:.4g}" for side, end in ends.items() if end is not None)


def _what_is_wrong(finding: Finding) -> str:
    f, term = finding.figures, finding.term or "the predicted risk"
    match finding.code:
        case "drift":
            moved = f["moved"]
            shares = f"went from {moved.before:.0%} to {moved.now:.0%}"
            return f"{term} has drifted (PSI {f['psi']:.2f}); the share {_group(moved)} {shares}"
        case "out_of_range":
            return f"{term} is out of range in {f['share']:.1%} of rows, as at {f['value']:.10g}"
        case "newly_missing":
            return f"{term}, never missing in training, is missing in {f['share']:.1%} of rows"
        case "unscored":
            return f"{f['share']:.1%} of rows could not be scored"
        case "performance_drop":
            return f"{f['metric']} is {f['value']:.2f}, against {f['held_out']:.2f} when built"
        case "unexpected_rate":
            group = f"{'grade' if f['of_card'] else 'risk group'} {f['grade']}"
            rates = f"{f['observed']:.1%}, against {f['expected']:.1%} expected"
            return f"the event rate of {group if f['grade'] else 'all rows'} is {rates}"
        case "outcome_reversed" if f["kind"] == "event":
            return f"the event has changed or been reversed: it was {f['event_before']}"
        case "outcome_reversed":
            rates = f"{f['rate_before']:.1%} to {f['rate']:.1%}"
            return f"the outcome's coding looks reversed: the event rate went from {rates}"
    return "the fit did not converge"


def alarm_lines(findings: list[Finding]) -> list[Line]:
    """One for each thing that is wrong, in the latest period in which it is."""
    latest = {
        (f.code, f.term, f.figures.get("metric"), f.figures.get("grade")): f
        for f in alarms_among(findings)
    }
    texts = [
        f"Alarm{_when(f.figures.get('period'))}: {_what_is_wrong(f)}." for f in latest.values()
    ]
    if len(texts) > MOST_ALARM_LINES:
        texts[MOST_ALARM_LINES:] = [f"The report has {len(texts) - MOST_ALARM_LINES} more alarms."]
    return [Line(text, "warning", "alarm") for text in texts]


def warning_codes(findings: list[Finding]) -> list[str]:
    return list(dict.fromkeys(f.code for f in findings if f.severity == "warning"))


def warned_of(findings: list[Finding]) -> list[Line]:
    codes = warning_codes(findings)
    return [Line(f"Page one warns of: {', '.join(codes).replace('_', ' ')}.")] * bool(codes)
