"""The diagnostics' verdicts, tables and figures."""

from dataclasses import astuple, dataclass

from markupsafe import Markup

from logitreport.document.language import sentences
from logitreport.document.numbers import (
    fixed,
    is_known,
    out_of,
    p_clause,
    p_value,
    ratio,
    significant,
    whole,
)
from logitreport.document.tables import Table
from logitreport.document.words import Words
from logitreport.sections.diagnostics.charts import diagnostic_figures, residuals_by_kind
from logitreport.sections.diagnostics.result import (
    AMPLE_EVENTS_PER_PARAMETER,
    ENOUGH_EVENTS_PER_PARAMETER,
)
from logitreport.sections.diagnostics.split_tables import SPLITS_ACROSS, brant_table, split_table
from logitreport.sections.results import Results
from logitreport.sections.section import Section
from logitreport.text import to_translate

QUESTIONS = {
    "curvature": to_translate("Numeric terms are straight on the log-odds scale"),
    "link": to_translate("The logistic curve suits the data (link test)"),
    "hosmer_lemeshow": to_translate("Predicted and observed rates agree (Hosmer–Lemeshow)"),
    "proportional_odds": to_translate("One odds ratio serves every split of the classes (Brant)"),
    "collinearity": to_translate("Predictors can be told apart"),
    "influence": to_translate("No single row decides a result"),
    "sample_size": to_translate("The sample is large enough"),
}
EXPOSURE_QUESTIONS = {
    "curvature": to_translate("Numeric covariates are straight on the log-odds scale"),
    "collinearity": to_translate("The exposure can be told from the covariates"),
    "influence": to_translate("No single row decides the exposure’s estimate"),
    "sample_size": to_translate("There are enough events for the parameters"),
}


MATCHED_QUESTIONS = {
    "influence": to_translate("No single set decides a result"),
    "sample_size": EXPOSURE_QUESTIONS["sample_size"],
}
SIZES = {
    "binary": to_translate("%(value)s rows of the rarer outcome for each parameter"),
    "nominal": to_translate("%(value)s rows of the rarest class for each of its parameters"),
    "ordinal": to_translate("%(value)s rows outside the commonest class for each parameter"),
}
TOPICS = {
    "curvature": to_translate("linearity"),
    "link": to_translate("the link"),
    "hosmer_lemeshow": to_translate("goodness of fit"),
    "proportional_odds": to_translate("proportional odds"),
    "collinearity": to_translate("collinearity"),
    "influence": to_translate("influential observations"),
    "sample_size": to_translate("sample size"),
}


def checks_made(r: Results, say: Words) -> list[Markup]:
    return [say(TOPICS[name]) for name, own in r.diagnostics.verdicts.items() if own != "skipped"]


def _questions(r: Results) -> dict[str, str]:
    return (
        QUESTIONS
        | (EXPOSURE_QUESTIONS if r.exposure else {})
        | (MATCHED_QUESTIONS if r.model.sets else {})
        | ({"sample_size": QUESTIONS["sample_size"]} if r.classes else {})
    )


def _evidence(r: Results, say: Words) -> dict[str, str]:
    d, found = r.diagnostics, dict[str, str]()
    if bends := {name: bend for name, bend in d.curvature.items() if is_known(bend.p)}:
        name = min(bends, key=lambda name: bends[name].p)
        found["curvature"] = say(
            "Smallest adjusted %(p)s, for %(term)s",
            p=p_clause(bends[name].p_adjusted),
            term=say.term(name),
        )
    if d.link_test and is_known(d.link_test.p):
        found["link"] = p_clause(d.link_test.p)
    for name in ("hosmer_lemeshow", "proportional_odds"):
        if (test := getattr(d, name)) and is_known(test.p):
            found[name] = say(
                "χ² = %(statistic)s on %(df)s df, %(p)s",
                statistic=fixed(test.statistic, 1),
                df=test.df,
                p=p_clause(test.p),
            )
    judged = (entry.adjusted for entry in d.gvif.values() if entry.verdict != "skipped")
    if inflation := list(filter(is_known, judged)):
        found["collinearity"] = say(
            "Largest variance inflation %(value)s", value=significant(max(inflation), 2)
        )
    if d.verdicts.get("influence", "skipped") != "skipped":
        pull = fixed(d.largest_pull)
        found["influence"] = say(
            "Largest shift from one row: %(value)s standard errors", value=pull
        )
        if r.model.sets:
            found["influence"] = say(
                "Largest shift from one set: %(value)s standard errors", value=pull
            )
    each = fixed(d.sample_size.events_per_parameter, 1)
    return found | {"sample_size": say(SIZES[r.model.kind], value=each)}


def _verdicts(r: Results, say: Words) -> Table:
    note = sentences(
        say(
            "A test fails only when the departure is both significant at 0.01, allowing for the "
            "number of tests, and large enough to matter. The summary says what each failure means."
        ),
        r.model.imputations and say("The checks are of the first imputed table."),
    )
    table, evidence = (
        Table("checks_of_fit", say("The checks and their verdicts"), note),
        _evidence(r, say),
    )
    table.head(say("Check"), say("Evidence"), say("Verdict"))
    for name, verdict in r.diagnostics.verdicts.items():
        table.row(
            say(_questions(r)[name]),
            evidence.get(name, ""),
            say("Too small to matter") if name in r.diagnostics.slight else say.verdicts[verdict],
            style="fail" * (verdict == "fail"),
        )
    return table


def _curvature_and_collinearity(r: Results, say: Words) -> Table | None:
    d = r.diagnostics
    if not d.curvature and not d.gvif:
        return None
    note = say(
        "Curvature is the test for adding a term’s square, with Holm’s adjustment. Inflation is "
        "the generalised VIF to the power 1/df, once the overlap of a square or interaction with "
        "its own parts is removed by centring; above 10 is high."
    )
    table = Table("curvature_and_collinearity", say("Curvature tests and variance inflation"), note)
    table.over(("", 1), (say("Curvature"), 3), (say("Collinearity"), 3))
    table.head(
        say("Term"),
        "F" if is_known(r.model.df) else "χ²",
        "p",
        say("Adjusted p"),
        "GVIF",
        say("df"),
        say("Inflation"),
    )
    for name in (name for name in r.model.terms if name in d.curvature or name in d.gvif):
        bend, vif = d.curvature.get(name), d.gvif.get(name)
        table.row(
            say.term(name), style="fail" * any(x and x.verdict == "fail" for x in (bend, vif))
        )
        table.add(
            *(
                (fixed(bend.statistic), p_value(bend.p), p_value(bend.p_adjusted))
                if bend
                else [""] * 3
            )
        )
        if vif:
            table.add(
                fixed(vif.gvif, 0 if vif.gvif >= 100 else 2), whole(vif.df), fixed(vif.adjusted)
            )
    return table


def _influential_sets(r: Results, say: Words) -> Table:
    note = say("A set is named by its first row, counted from the first row of data.")
    table = Table("influence", say("The five most influential sets"), note, folded=True)
    table.head(say("First row"), say("Events / n"), say("Cook’s distance"))
    for number, own in r.diagnostics.influential_sets.items():
        table.row(str(number), out_of(own.cases, own.rows), significant(own.cook, 2))
    return table


def _influence(r: Results, say: Words) -> Table | None:
    if "influence" not in r.diagnostics.verdicts:
        return None
    if r.model.sets:
        return _influential_sets(r, say)
    note = say(
        "Rows are counted from the first row of data. The five with the largest Cook’s distance, "
        "in bold, are the flagged rows."
    )
    table = Table("influence", say("The five most extreme rows by each measure"), note, folded=True)
    table.head(
        say("Row"),
        say("Outcome"),
        say("Studentised residual"),
        say("Leverage"),
        say("Cook’s distance"),
    )
    for number, row in r.diagnostics.influence.items():
        table.row(
            f"{number} ({row.id})" if row.id else str(number),
            row.outcome,
            fixed(row.studentized),
            significant(row.leverage, 2),
            significant(row.cook, 2),
            style="strong" * row.flagged,
        )
    return table


def _without_flagged(r: Results, say: Words) -> Table | None:
    if not r.diagnostics.without_flagged:
        return None
    note = say("The checks are of the first imputed table.") if r.model.imputations else ""
    caption = say("Odds ratios with and without the flagged rows")
    table = Table("without_flagged", caption, note, folded=True)
    table.head(
        say("Coefficient"), say("All rows"), say("Without them"), say("Shift, in standard errors")
    )
    for name, s in r.diagnostics.without_flagged.items():
        table.row(
            say.coefficient(name, s.step),
            ratio(s.odds_ratio),
            ratio(s.without),
            fixed(s.standard_errors, 2, True),
        )
    return table


def _sample_size(r: Results, say: Words) -> Table | None:
    size = r.diagnostics.sample_size
    if (needed := size.rows_needed) is None:
        return None
    note = say(
        "Based on this model’s Cox–Snell R², which is %(value)s after allowing for overfitting.",
        value=fixed(size.cox_snell, 3),
    )
    table = Table("sample_size", say("Rows needed by Riley’s criteria"), note)
    table.head(say("Criterion"), say("Rows needed"))
    table.row(say("Effects need shrinking by no more than a tenth"), whole(needed.shrinkage))
    table.row(say("Nagelkerke’s R² is too high by no more than 0.05"), whole(needed.optimism))
    table.row(say("The overall risk is known to within 0.05"), whole(needed.overall_risk))
    return table


@dataclass(frozen=True)
class Facts:
    residual_figures: list[str]  # their keys
    criteria_met: int
    passes_by_events: bool  # though Riley's criteria aren't all met
    splits_can_wait: bool  # they agree, and take more than one table
    ample_events: int = AMPLE_EVENTS_PER_PARAMETER
    enough_events: int = ENOUGH_EVENTS_PER_PARAMETER


def _facts(r: Results, _: Words) -> Facts:
    size, residuals = r.diagnostics.sample_size, r.diagnostics.residuals
    needed = astuple(size.rows_needed) if size.rows_needed else ()
    return Facts(
        residual_figures=list(residuals_by_kind(residuals)) if residuals else [],
        criteria_met=sum(bool(rows) and rows <= size.n for rows in needed),
        splits_can_wait=len(r.model.cutpoints) > SPLITS_ACROSS
        and r.diagnostics.verdicts.get("proportional_odds") != "fail",
        passes_by_events=size.verdict == "pass" and not size.enough,
    )


SECTION = Section(
    "diagnostics",
    {
        "checks_of_fit": _verdicts,
        "splits": split_table,
        "brant": brant_table,
        "curvature_and_collinearity": _curvature_and_collinearity,
        "influence": _influence,
        "without_flagged": _without_flagged,
        "sample_size": _sample_size,
    },
    diagnostic_figures,
    _facts,
)
