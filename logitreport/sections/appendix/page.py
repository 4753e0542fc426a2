"""The appendix's equation, checks and reporting checklist."""

from dataclasses import dataclass
from functools import partial
from typing import Literal

from markupsafe import Markup

from logitreport.document.language import listed
from logitreport.document.numbers import exact, significant, whole
from logitreport.document.tables import Table
from logitreport.document.words import Words
from logitreport.sections.appendix.checklists import GUIDELINES, checklist, guideline
from logitreport.sections.diagnostics.page import checks_made
from logitreport.sections.exposure.cells import adjustments, every_ratio, is_penalised, trend_scores
from logitreport.sections.model.equation import Summand
from logitreport.sections.model.page import TESTS
from logitreport.sections.results import Results
from logitreport.sections.section import Section
from logitreport.sections.table_one.page import tests_used
from logitreport.spec.study_keys import FINAL_MODEL_NAME


def _checks(r: Results, say: Words) -> Table | None:
    if not r.checks:
        return None
    table = Table("checks", say("The spec’s checks"))
    table.head(say("Check"), say("Value"), say("Minimum"), say("Maximum"), say("Verdict"))
    for check in r.checks:
        value = "" if check.rule == "forbid" else exact(check.value, 3)
        table.row(
            say.rule(check),
            value,
            exact(check.min),
            exact(check.max),
            style="fail" * (not check.passed),
        )
        table.add(say.verdicts["pass" if check.passed else "fail"])
    return table


def _summand(r: Results, own: Summand, say: Words) -> Markup:
    if own.name in r.model.cutpoints:
        return say("Cut point %(name)s", name=own.name)
    return say(own.formula, name=say.label(own.name)) if own.formula else say.column(own.name)


def _equation(r: Results, say: Words) -> Table | None:
    if not r.model.by_hand:
        return None
    table = Table("equation", say("The terms of the equation"), flush=True)
    table.head(say("Term"), say("Coefficient"))
    # Cubes and products of large numbers nearly cancel, so they need more.
    digits = 6 if all(r.model.term_parts[name].readable for name in r.model.terms) else 8
    for name, summands in r.model.by_hand.items():
        if name:
            table.row(name, style="group strong")
        for own in summands:
            table.row(_summand(r, own, say), style="indent" * bool(name))
            table.add(significant(own.coefficient, digits))
    if offset := r.appendix.settings["offset"]:
        table.row(say.label(offset), whole(1))
    return table


@dataclass(frozen=True)
class Facts:
    imputed: bool
    learned_bins: bool  # of a scorecard
    codes: dict[str, str]  # of each predictor that has some
    held_out: bool  # so that only some rows built the model
    knots: dict[str, str]
    selected_by: str | None
    clusters: int | None  # in the training rows
    subpopulation: bool
    lonely_strata: bool
    exposure_terms: Markup
    checked: Markup
    failed_checks: int
    limiting: bool  # some coefficients stand in for infinite ones
    units: Markup  # of the predictors that have one
    software: str
    evaluated: bool  # the report shows how well the model predicts
    partly_penalised: bool  # some of an exposure's models are, for separation
    trend: Literal["medians", "ranks"] | None
    model_tests: Markup
    checklist: str  # its table's key
    table_one_tests: Markup
    adjustments: list[Markup]  # of an exposure's models


def _facts(r: Results, say: Words) -> Facts:
    codes, use = {finding.code for finding in r.findings}, r.appendix.settings["selection"]["use"]
    return Facts(
        imputed=r.appendix.settings["missing"] == "impute"
        and not r.data.variables.keys().isdisjoint(r.data.account.missing),
        learned_bins=bool(
            r.scorecard and any(c.learned for c in r.scorecard.characteristics.values())
        ),
        codes={name: ", ".join(own.codes) for name, own in r.data.predictors.items() if own.codes},
        held_out=len(r.data.samples) > 1,
        knots={name: ", ".join(map(exact, knots)) for name, knots in r.model.knots.items()},
        selected_by=None if use == "full" else use,
        clusters=r.model.clusters,
        subpopulation=r.model.n < r.data.account.rows_read or bool(r.appendix.settings["by"]),
        lonely_strata="lonely_strata" in codes,
        exposure_terms=say.terms(
            [
                n
                for n in r.model.terms
                if r.exposure and n not in r.exposure.covariates[FINAL_MODEL_NAME]
            ]
        ),
        checked=say.enumerated(checks_made(r, say)),
        failed_checks=list(r.diagnostics.verdicts.values()).count("fail"),
        limiting=not r.model.penalised and "separation" in codes,
        units=listed(
            say.with_unit(n)
            for n in r.odds_ratios
            if r.odds_ratios[n].test and r.data.variables[n].unit
        ),
        software=", ".join(f"{name} {version}" for name, version in r.run.versions.items()),
        evaluated=r.shows_performance,
        partly_penalised=bool(
            r.exposure and any(is_penalised(r, own) for own in every_ratio(r.exposure))
        ),
        trend=trend_scores(r),
        model_tests=say(TESTS[r.model.tests]),
        checklist=guideline(r),
        table_one_tests=tests_used(r, say),
        adjustments=adjustments(r.exposure, say) if r.exposure else [],
    )


SECTION = Section(
    "appendix",
    {
        "equation": _equation,
        "checks": _checks,
        **{key: partial(checklist, key) for key in GUIDELINES},
    },
    facts=_facts,
)
