"""An ordinal model's common odds ratios beside each split's own, and Brant's tests."""

from dataclasses import replace

from logitreport.document.language import sentences
from logitreport.document.numbers import (
    MISSING,
    Number,
    fixed,
    p_value,
    ratio,
    ratio_interval,
    ratio_with_bounds,
    whole,
)
from logitreport.document.tables import Table
from logitreport.document.words import Words
from logitreport.sections.diagnostics.proportional_odds import FEWEST_ON_A_SIDE
from logitreport.sections.exhibits import panels
from logitreport.sections.model.odds_ratio_exhibits import named_comparison
from logitreport.sections.model.odds_ratios import OddsRatio
from logitreport.sections.results import Results

SPLITS_ACROSS = 3


def _cell(odds: OddsRatio | None) -> Number:
    return ratio_with_bounds(odds.value, odds.low, odds.high) if odds else MISSING


def split_table(r: Results, say: Words) -> Table | None:
    result = r.diagnostics.proportional_odds
    if result is None or not result.odds_ratios:
        return None
    splits, every = list(result.odds_ratios[0].splits), result.odds_ratios
    note = sentences(
        say(
            "A split’s ratio is for lying above it rather than below, from a logistic regression "
            "of its own with Wald intervals. The model takes them all to be the same."
        ),
        len(splits) < len(r.model.cutpoints)
        and say(
            "Splits with fewer than %(count)s rows on a side are left out.", count=FEWEST_ON_A_SIDE
        ),
    )
    caption = say("The common odds ratio, and each split’s own")
    values = Table("splits", caption)
    values.over(("", 1), *((name, 2) for name in (say("Common"), *splits)))
    values.head(say("Predictor"), *[say("OR"), say.ci()] * (len(splits) + 1))
    for own in every:
        values.row(named_comparison(r, own.predictor, own.row, say))
        for odds in (own.common, *own.splits.values()):
            values.add(
                *((ratio(odds.value), ratio_interval(odds.low, odds.high)) if odds else ("", ""))
            )

    def panel(names: list[str]) -> Table:
        table = Table("splits", caption, note if names[-1] == splits[-1] else "", whole=14)
        table.over(("", 1), (say("OR (%(ci)s)", ci=say.ci()), len(names) + 1))
        table.head(say("Predictor"), say("Common"), *names)
        for own, named in zip(every, values.column(0), strict=True):
            table.row(named, _cell(own.common), *(_cell(own.splits[name]) for name in names))
        return table

    first, *rest = map(panel, panels(splits, SPLITS_ACROSS))
    return replace(first, continued=rest, as_values=values)


def brant_table(r: Results, say: Words) -> Table | None:
    result = r.diagnostics.proportional_odds
    if result is None or not result.terms:
        return None
    table = Table(
        "brant", say("Brant’s test of proportional odds"), say("The adjustment is Holm’s.")
    )
    table.head(say("Term"), "χ²", say("df"), "p", say("Adjusted p"))
    table.row(
        say("Overall"), fixed(result.statistic), whole(result.df), p_value(result.p), style="strong"
    )
    for name, own in result.terms.items():
        table.row(say.term(name), fixed(own.statistic), style="fail" * (own.verdict == "fail"))
        table.add(whole(own.df), p_value(own.p), p_value(own.p_adjusted))
    return table
