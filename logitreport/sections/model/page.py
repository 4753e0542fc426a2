"""The final model's coefficients, fit and tests."""

from dataclasses import asdict, dataclass

from logitreport.document.language import sentences
from logitreport.document.numbers import (
    decimals,
    fixed,
    interval,
    is_known,
    p_value,
    percent,
    ratio,
    whole,
)
from logitreport.document.tables import Table
from logitreport.document.words import Words
from logitreport.sections.classes.views import for_each_class
from logitreport.sections.model.coefficients import Coefficient
from logitreport.sections.model.odds_ratio_exhibits import (
    CLASSES_ACROSS,
    classes_side_by_side,
    every_row,
    full_model_table,
    interval_note,
    odds_ratio_table,
)
from logitreport.sections.model.smooth_exhibits import importance_figure, importance_table
from logitreport.sections.results import Results
from logitreport.sections.section import Section
from logitreport.text import to_translate

MOST_UNFOLDED_TESTS = 12
TESTS = {
    "likelihood_ratio": to_translate("likelihood-ratio tests"),
    "penalised_likelihood_ratio": to_translate("penalised likelihood-ratio tests"),
    "wald": to_translate("Wald tests"),
    "robust_wald": to_translate("robust Wald tests"),
    "pooled_wald": to_translate("pooled Wald tests (D1)"),
}


def _coefficients(r: Results, say: Words) -> Table | None:
    if (model := r.model).estimator == "smooth":
        return None
    readable = all(model.term_parts[name].readable for name in model.terms)
    note = sentences(
        interval_note(model, say),
        model.population_rate
        and say(
            "The intercept is shifted to an event rate of %(rate)s.",
            rate=percent(model.population_rate),
        ),
        model.fills and say("A code or a missing value is set against the median, or its group."),
        not readable
        and say(
            "The coefficients of a square, spline or interaction cannot be read one at a time; "
            "use the odds ratios and the effect plots."
        ),
    )
    table = Table("coefficients", say("Coefficients, in log-odds per unit"), note)
    statistic = "t" if is_known(model.df) or model.imputations else "z"
    table.head(
        say("Coefficient"),
        say("Estimate"),
        say("Std. error"),
        say.ci(),
        statistic,
        "p",
        say("OR per unit"),
    )
    cutpoints = {name: Coefficient(**asdict(own)) for name, own in model.cutpoints.items()}
    for name, c in (model.coefficients | cutpoints).items():
        places = decimals([c.se])
        table.row(
            say("Cut point %(name)s", name=name) if name in cutpoints else say.named(name),
            fixed(c.estimate, places),
            fixed(c.se, places),
            interval(c.low, c.high, "fixed", places),
        )
        per_unit = c.odds_ratio ** (1 / c.per) if c.odds_ratio else None
        has_ratio = c.term is not None and model.term_parts[c.term].has_odds_ratios
        table.add(fixed(c.z), p_value(c.p), ratio(per_unit) if has_ratio else "")
    return table


def _fit(r: Results, say: Words) -> Table:
    model = r.model
    note = "" if is_known(model.aic) else say("AIC and BIC do not apply with sampling weights.")
    note = sentences(note, model.imputations and say("These are means over the imputations."))
    table = Table("fit", say("Measures of fit"), note)
    table.head("", say("Null deviance"), say("Deviance"), "AIC", "BIC")
    table.head(say("McFadden R²"), say("Cox–Snell R²"), say("Nagelkerke R²"))
    sizes = model.null_deviance, model.deviance, model.aic, model.bic
    table.row(say("Final model"), *(fixed(size, 1) for size in sizes))
    table.add(*(fixed(share, 3) for share in asdict(model.pseudo_r2).values()))
    return table


def _term_tests(r: Results, say: Words) -> Table | None:
    model, pooled = r.model, bool(r.model.imputations)
    by_f = is_known(model.df) or pooled
    if not model.term_tests:
        return None
    note = sentences(
        say(
            "These are %(tests)s of type II: each term given the others, except any interaction "
            "that contains it.",
            tests=say(TESTS[model.tests]),
        ),
        by_f
        and not pooled
        and say("F has %(df)s denominator degrees of freedom.", df=whole(model.df)),
        any(row.absent for row in every_row(r))
        and say(
            "A number’s test leaves out its missing values and codes; a factor’s includes its "
            "missing level."
        ),
    )
    table = Table(
        "term_tests", say("A test for each term"), note, len(model.terms) > MOST_UNFOLDED_TESTS
    )
    table.head(say("Term"), "F" if by_f else "χ²", say("df"), "p")
    table.head(*[say("Denominator df")] * pooled)
    for name, test in model.term_tests.items():
        table.row(
            say.term(name),
            fixed(test.f if by_f else test.statistic),
            whole(test.df),
            p_value(test.p),
        )
        table.add(*[whole(test.residual_df)] * pooled)
    return table


@dataclass(frozen=True)
class Facts:
    tested: bool  # against the model with no predictors
    many_classes: bool


SECTION = Section(
    "model",
    {
        "class_odds_ratios": classes_side_by_side,
        "odds_ratios": for_each_class(odds_ratio_table, of_odds=True),
        "full_model": for_each_class(full_model_table, of_odds=True),
        "coefficients": _coefficients,
        "importance": importance_table,
        "fit": _fit,
        "term_tests": _term_tests,
    },
    lambda r, say: {"importance": importance_figure(r, say)},
    lambda r, _: Facts(is_known(r.model.lr_test.p), len(r.model.classes) > CLASSES_ACROSS),
)
