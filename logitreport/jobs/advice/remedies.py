"""For each finding, what the author can do. An edit goes with it only where one is sure to help."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from operator import methodcaller

import numpy as np

from logitreport.data.cells.numbers import number_text
from logitreport.data.survey import DesignColumns
from logitreport.errors import Finding, FindingCode, listing, shown
from logitreport.jobs.advice.draft import Draft
from logitreport.model.fitting import MOST_PROFILE_WORK
from logitreport.model.references import Quoted
from logitreport.model.terms.term import Term
from logitreport.sections.study.grouping import exposure_groups
from logitreport.sections.study.study import Study
from logitreport.spec.conflicts import could_impute
from logitreport.spec.data_keys import NUMBER_KEYS
from logitreport.spec.dump import flow

Edit = Callable[[Draft], str]
MOST_WILD_VALUES = 20


@dataclass(frozen=True)
class Advice:
    code: FindingCode
    text: str
    edit: Edit | None = None
    local: bool = False  # it suits these rows, but perhaps not those of another segment


def _edit(method: Callable[..., str], *arguments: object) -> Edit:
    return methodcaller(method.__name__, *arguments)


def _term(study: Study, finding: Finding) -> Term | None:
    return next((term for term in study.terms if term.name == finding.term), None)


def _stands_alone(study: Study, name: str) -> bool:
    """Whether the spec uses a column only as a term of its own, so that nothing depends on it."""
    references = study.references
    needed = [
        *(name for term in references.keep for name in term.variables),
        *(name for plot in references.effects for name in (*plot.roles.values(), *plot.at)),
        *(name for settings in references.scenarios for name in settings),
        *(name for term in study.terms if term.crosses for name in term.variables),
    ]
    return name not in needed


def _without(study: Study, finding: Finding, reason: str) -> Advice:
    name, term = finding.term or "", _term(study, finding)
    removable = name in study.dataset.variables and _stands_alone(study, name)
    if term and not removable and len(term.variables) == 1:
        name = term.variables[0]
        only = [own for own in study.terms if name in own.variables] == [term]
        removable = only and _stands_alone(study, name)
    edit = _edit(Draft.leave_out, name) if removable else None
    return Advice(finding.code, f"Leave out {shown(finding.term)}{reason}.", edit)


def _wald_intervals(study: Study, finding: Finding) -> Advice | None:
    affordable = study.fit.final.fit.likelihood.profile_work <= MOST_PROFILE_WORK
    text = "For profile intervals, which can take a minute, write model: {intervals: profile}."
    return Advice(finding.code, text) if affordable else None


def _aliased(study: Study, finding: Finding) -> Advice | None:
    whole = finding.figures["whole"]
    return _without(study, finding, ", which adds nothing to the others") if whole else None


def _collinearity(study: Study, finding: Finding) -> Advice:
    """Of the two, the later goes, as it would if they were exactly dependent."""
    pair = {finding.term, finding.figures["partner"]}
    first, second = [term.name for term in study.fit.final.blocks if term.name in pair]
    if study.exposure:  # leaving a confounder out would trade imprecision for bias
        text = f"Check that {shown(second)} is a confounder, and not a measure of the exposure."
        return Advice("collinearity", text)
    reason = f", or else {shown(first)}: they nearly repeat each other"
    return _without(study, replace(finding, term=second), reason)


def _leakage(study: Study, finding: Finding) -> Advice:
    if study.exposure and study.exposure.name == finding.term:
        return Advice("leakage", f"Check that {shown(finding.term)} came before the outcome.")
    return _without(study, finding, " if it was recorded after the outcome")


def _curvature(study: Study, finding: Finding) -> Advice | None:
    if (term := _term(study, finding)) is None:
        return None
    name = term.variables[0]
    crossed = any(own.crosses and name in own.variables for own in study.terms)
    kept = term in study.references.keep
    # Those need the straight term to stay, and a few values leave no room for knots.
    if crossed or kept or study.landmarks[name].values:
        entry, edit = {"square": name}, _edit(Draft.add_term, {"square": name})
    else:
        entry = {"spline": name}
        edit = _edit(Draft.replace_term, term.kind, name, entry)
    return Advice("curvature", f"Fit {shown(name)} as a curve, with {flow(entry)}.", edit)


def _exposure_curve(study: Study, finding: Finding) -> Advice:
    name = finding.term or ""
    entry: dict[str, object] = {"spline": name}
    if finding.figures["freed_by"] == "groups":
        entry = {"bins": name, "cuts": list(exposure_groups(study).cuts)}
    edit = (
        None
        if study.references.quoted.get(name, Quoted()).at and "bins" in entry
        else _edit(Draft.only_term, name, entry)
    )
    return Advice(
        "exposure_curve", f"Fit {shown(name)} as {flow(entry)}.", edit, local="bins" in entry
    )


def _coded_category(study: Study, finding: Finding) -> Advice:
    name, rules = finding.term or "", study.dataset.rules[finding.term or ""]
    adjustments = study.exposure.adjustments.values() if study.exposure else ()
    every = (
        term for terms in (study.terms, *study.rivals.values(), *adjustments) for term in terms
    )
    as_number = any(term.needs_numbers and name in term.variables for term in every)
    as_number |= bool(rules.given(*NUMBER_KEYS) or rules.special_values)
    fixable = not as_number and _stands_alone(study, name)
    edit = _edit(Draft.set_rule, name, "type", "categorical") if fixable else None
    text = f"Give {shown(name)} type: categorical, or type: numeric if its values are amounts."
    return Advice("coded_category", text, edit)


def _extreme_value(study: Study, finding: Finding) -> Advice | None:
    if finding.severity == "note":  # the spec vouches for it
        return None
    name, figures = finding.term or "", finding.figures
    values = study.dataset.variables[name].measured(study.train.columns[name])
    wild = np.unique(values[(values < figures["low"]) | (values > figures["high"])]).tolist()
    texts = [number_text(value) for value in wild]
    edit = _edit(Draft.add_missing_values, name, texts) if len(wild) <= MOST_WILD_VALUES else None
    text = (
        f"Correct {shown(name)} in row {figures['row']}, or treat {listing(texts, 3)} as missing."
    )
    return Advice("extreme_value", text, edit)


def _repeated_id(_: Study, finding: Finding) -> Advice:
    text = f"Treat rows with the same {shown(finding.term)} as a cluster, with id."
    return Advice("repeated_id", text, _edit(Draft.set, "id", finding.term))


def _rows_dropped(study: Study, finding: Finding) -> Advice:
    gaps = [name for name in study.dataset.account.missing if name in study.dataset.variables]
    beyond_saving = 2 * finding.figures["without_outcome"] > finding.figures["rows"]
    if not gaps or beyond_saving or not could_impute(study.spec):
        return Advice("rows_dropped", "Find out why those rows lack values.")
    text = f"Keep the rows that lack {listing(gaps, 3)} with missing: multiple."
    return Advice("rows_dropped", text, _edit(Draft.set, "missing", "multiple"))


def _imputed(study: Study, _: Finding) -> Advice | None:
    text = "To explain rather than predict, use missing: multiple."
    return Advice("imputed", text) if could_impute(study.spec) else None


def _separation(_: Study, finding: Finding) -> Advice:
    if finding.figures["estimator"] == "firth":
        return Advice(
            "separation", "Merge any sparse levels that separate the outcomes, with recode."
        )
    edit = _edit(Draft.set_within, "model", "estimator", "firth")
    return Advice("separation", "Get finite estimates from Firth's penalty.", edit)


def _sparse_reference(study: Study, finding: Finding) -> Advice:
    name, better = finding.term or "", finding.figures["better"]
    if name not in study.dataset.variables:
        return Advice("sparse_reference", f"Move the first cut of {name}, to give it more rows.")
    text = f"Compare the levels of {shown(name)} with {shown(better)}, which has more rows."
    edit = _edit(Draft.set_rule, name, "reference", better)
    return Advice("sparse_reference", text, edit, local=True)


def _survey_design(study: Study, finding: Finding) -> Advice:
    keys = DesignColumns.among(finding.figures["columns"]).keys(study.spec)
    text = "If this is a survey, set its weights and strata, and its sampling units as cluster."
    return Advice("survey_design", text, _edit(Draft.set_all, keys) if keys else None)


def _matched_sets(_: Study, finding: Finding) -> Advice:
    text = f"If {shown(finding.term)} holds matched sets, say so; if not, write matched: false."
    return Advice("matched_sets", text, _edit(Draft.as_matched, finding.term))


def _threshold(*_: object) -> Advice:
    text = "To classify rows, let the data choose the threshold."
    return Advice("threshold", text, _edit(Draft.set, "threshold", "youden"))


def _fewer_folds(_: Study, finding: Finding) -> Advice:
    folds = finding.figures["folds"]
    edit = _edit(Draft.set_within, "validation", "folds", folds)
    return Advice(
        "fewer_folds", f"Ask for {folds} folds, all that the rows allow.", edit, local=True
    )


def _misfit(study: Study, finding: Finding) -> Advice | None:
    if finding.severity == "note":  # another finding explains it
        return None
    if not study.fit.final.blocks and study.spec.offset:
        return Advice(finding.code, "Make the offset a predictor, so that its slope is fitted.")
    if study.classes and study.classes.ordered:
        return Advice(finding.code, "See whether kind: nominal predicts the classes better.")
    if finding.code != "miscalibration":
        return Advice(finding.code, "Try interactions or splines of the strongest predictors.")
    if (
        finding.figures["kind"] == "slope"
        and finding.figures["slope"] < 1
        and not study.spec.for_prediction
    ):
        return Advice(finding.code, "Use fewer terms, as with selection: {use: lasso}.")
    return Advice(finding.code, "Recalibrate the model before using its risks as probabilities.")


def _influence(_: Study, finding: Finding) -> Advice:
    row = finding.figures["row"]
    return Advice("influence", f"Check row {row}, and the other flagged rows, for errors.")


_REMEDIES: dict[FindingCode, Callable[[Study, Finding], Advice | None]] = {
    "aliased": _aliased,
    "coded_category": _coded_category,
    "collinearity": _collinearity,
    "curvature": _curvature,
    "exposure_curve": _exposure_curve,
    "extreme_value": _extreme_value,
    "fewer_folds": _fewer_folds,
    "imputed": _imputed,
    "influence": _influence,
    "leakage": _leakage,
    "link": _misfit,
    "matched_sets": _matched_sets,
    "miscalibration": _misfit,
    "poor_fit": _misfit,
    "repeated_id": _repeated_id,
    "rows_dropped": _rows_dropped,
    "separation": _separation,
    "sparse_reference": _sparse_reference,
    "survey_design": _survey_design,
    "threshold": _threshold,
    "wald_intervals": _wald_intervals,
}
# These take judgement, or other data.
_IN_WORDS: dict[FindingCode, str] = {
    "all_columns_adjusted": "List the confounders under predictors, and no effect of the exposure.",
    "poor_overlap": "Keep only the rows in which every level is possible, with data.where.",
    "proportional_odds": "Report each split's own ratio, or model the classes with kind: nominal.",
    "rare_class": "Merge the rare classes with recode, or list them in missing_values.",
    "sparse_exposure": "Merge any thin levels of the exposure that belong together, with recode.",
    "cluster_split": "Assign whole clusters to samples and folds, or split at random.",
    "missing_by_design": "If those values don't apply, fill them in, or leave the column out.",
    "inexact_search": "List fewer predictors, for an exact best subset.",
    "not_converged": "Look for extreme values in the predictors or the offset.",
    "offset_alone": "To validate the offset as it stands, replace offset with "
    "given: {intercept: 0, coefficients: {COLUMN: 1}}.",
    "outcome_reversed": "Check how the outcome is coded before using this model.",
    "one_bin": "Check any monotonic, which is the direction of the bad rate. Or give it cuts.",
    "protected_characteristic": "If it is protected, list it under exclude and under subgroups.",
    "wrong_sign": "Drop it, or the characteristic that it overlaps with.",
    "smooth_is_better": "To predict, add --for prediction, or write model: {estimator: smooth}.",
    "small_sample": "List fewer predictors, or gather more rows.",
    "suspect_code": "Check the codes under variables in spec.yaml against the codebook.",
    "unseen_level": "Merge rare levels with recode; predict leaves unknown ones unscored.",
}


def advise(study: Study, findings: list[Finding]) -> list[Advice]:
    found: dict[str, Advice] = {}
    for finding in findings:
        if finding.code in _IN_WORDS:
            found.setdefault(finding.code, Advice(finding.code, _IN_WORDS[finding.code]))
        elif finding.code in _REMEDIES and (advice := _REMEDIES[finding.code](study, finding)):
            found.setdefault(advice.text, advice)
    return list(found.values())
