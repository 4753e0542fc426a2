"""The tables and the figure of multiple imputation."""

from dataclasses import replace

from logitreport.document.charts import Figure, grid_columns
from logitreport.document.language import joined, sentences
from logitreport.document.numbers import (
    MISSING,
    Number,
    percent,
    ratio,
    ratio_interval,
    ratio_with_bounds,
    whole,
    with_interval,
)
from logitreport.document.tables import Table
from logitreport.document.words import Words
from logitreport.sections.exhibits import draw_shares
from logitreport.sections.imputation.result import Imputation
from logitreport.sections.model.odds_ratio_exhibits import named_comparison
from logitreport.sections.model.odds_ratios import OddsRatio
from logitreport.sections.results import Results
from logitreport.sections.section import Section

MOST_DRAWN = 24  # columns


def _imputation(r: Results) -> Imputation:
    assert r.imputation is not None
    return r.imputation


def _patterns(r: Results, say: Words) -> Table:
    own = _imputation(r)
    note = say("A row is counted once, under all that it lacks. Counts and rates are unweighted.")
    table = Table("missing_patterns", say("Patterns of missing values"), note, whole=12)
    table.head(say("Missing"), say("Rows"), say("Share"), *[say("Event rate")] * (not r.classes))
    for pattern in own.patterns:
        table.row(say.terms(pattern.missing, 6) if pattern.missing else say("Nothing"))
        table.add(whole(pattern.rows), percent(pattern.rows / own.rows))
        if pattern.events is not None:
            table.add(percent(pattern.events / pattern.rows))
    if rest := own.rows - sum(pattern.rows for pattern in own.patterns):
        table.row(say("Other patterns"), whole(rest), percent(rest / own.rows))
    return table


def _cell(odds: OddsRatio | None) -> Number:
    if odds is None:
        return with_interval(MISSING, None, None)
    return ratio_with_bounds(odds.value, odds.low, odds.high)


def _complete_cases(r: Results, say: Words) -> Table | None:
    own = _imputation(r)
    note = say(
        "The fraction of missing information (FMI) is the share of an estimate’s uncertainty that "
        "is due to missing values. Complete rows have every predictor of the final model."
    )
    caption = say("Adjusted odds ratios from the complete rows, and pooled over the imputations")
    table, values = (Table("complete_cases", caption, note, whole=14) for _ in range(2))
    headings = (
        say("Complete rows (n = %(n)s)", n=whole(own.complete_cases)),
        say("Pooled (n = %(n)s)", n=whole(own.rows)),
    )
    table.over(("", 1), (headings[0], 1), (headings[1], 2))
    table.head(say("Predictor"), *[say("OR (%(ci)s)", ci=say.ci())] * 2, "FMI")
    values.over(("", 1), (say("Complete rows"), 2), (say("Pooled"), 3))
    values.head(say("Predictor"), *[say("OR"), say.ci()] * 2, "FMI")
    for pair in own.odds_ratios:
        text, both = (
            joined(pair.of_class, named_comparison(r, pair.predictor, pair.row, say), between=": "),
            (pair.complete_cases, pair.pooled),
        )
        table.row(text, *map(_cell, both), percent(pair.pooled.fmi, 0))
        values.row(text)
        for odds in both:
            values.add(
                *((ratio(odds.value), ratio_interval(odds.low, odds.high)) if odds else ("", ""))
            )
        values.add(percent(pair.pooled.fmi))
    return replace(table, as_values=values) if table.rows else None


def _figures(r: Results, say: Words) -> dict[str, Figure | None]:
    columns = _imputation(r).columns
    names = sorted(columns, key=lambda name: -columns[name].missing)[:MOST_DRAWN]
    note = sentences(
        say(
            "Heights are shares, over all the imputations. The two may rightly differ, since rows "
            "that lack a value may be unlike the others."
        ),
        len(names) < len(columns) and say("Only the columns that lack most are drawn."),
    )
    figure = Figure(say("Observed and imputed values"), note, grid_columns(len(names)))
    labels = say("Observed"), say("Imputed")
    for name in names:
        own = columns[name].shares
        title = say(
            "%(name)s: %(count)s missing",
            name=say.with_unit(name),
            count=whole(columns[name].missing),
        )
        draw_shares(figure, title, own.levels, own.edges, (own.observed, own.imputed), labels)
    return {"imputed_values": figure}


SECTION = Section(
    "imputation",
    {"missing_patterns": _patterns, "complete_cases": _complete_cases},
    _figures,
    applies=lambda r: r.imputation is not None,
)
