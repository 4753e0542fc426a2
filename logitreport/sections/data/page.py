"""The account of the rows, and each predictor by outcome."""

from collections import defaultdict
from dataclasses import dataclass

from markupsafe import Markup

from logitreport.data.outcome import Outcome
from logitreport.document.charts import Figure, Style, grid_columns
from logitreport.document.language import joined, listed, sentences
from logitreport.document.numbers import bracketed, decimals, fixed, interval, percent, whole
from logitreport.document.tables import Table
from logitreport.document.words import Words
from logitreport.sections.data.flow import flow_figure
from logitreport.sections.data.result import ClassShares, Data, Description, Level, Pairs
from logitreport.sections.effects.result import MOST_SERIES
from logitreport.sections.exhibits import draw_shares, weighted_note
from logitreport.sections.results import Results
from logitreport.sections.section import Section
from logitreport.sections.study.typical import panelled
from logitreport.sections.table_one.page import table_one
from logitreport.text import to_translate

MOST_WITH_MEDIANS = 20  # predictors; past that, each takes one row
MOST_DRAWN_IN_TEXT = 12
SEPARATORS = {
    ",": to_translate("commas"),
    ";": to_translate("semicolons"),
    "\t": to_translate("tabs"),
    " ": to_translate("spaces"),
}
ROLES = {
    "id": to_translate("the identifier"),
    "offset": to_translate("the offset"),
    "weights": to_translate("the weights"),
    "cluster": to_translate("the clusters"),
    "strata": to_translate("the strata"),
    "matched": to_translate("the matched sets"),
    "validation": to_translate("the samples or folds"),
    "selection": to_translate("the folds of the lasso"),
    "compare": to_translate("a rival score"),
    "by": to_translate("the segments"),
    "groups": to_translate("only for subgroups"),
    "exclude": to_translate("excluded"),
    "not_listed": to_translate("not chosen as predictors"),
}


def _all_rows_used(data: Data) -> bool:
    account = data.account
    return account.rows_used == account.rows_read and len(data.samples) == 1 and not account.missing


def _gap_name(r: Results, name: str, say: Words) -> Markup:
    if name in r.data.account.required_gaps:
        text = say("%(name)s missing", name=say.label(name))
    elif isinstance(r, Results) and r.scorecard:
        text = say("%(name)s missing, kept", name=say.label(name))
    else:
        text = say("%(name)s missing, filled in", name=say.label(name))
    markers = listed(
        say("%(count)s written “%(marker)s”", count=whole(count), marker=marker)
        for marker, count in r.data.account.missing[name].markers.items()
    )
    return joined(text, " (", markers, ")") if markers else text


def _rows(r: Results, say: Words) -> Table | None:
    data, account = r.data, r.data.account
    if _all_rows_used(data):
        return None
    note = say("A row may lack more than one value.") if len(account.missing) > 1 else ""
    table = Table("rows", say("From the rows read to the rows used"), note)
    counted = not data.classes
    table.head("", say("Rows"), *[say("Events")] * counted)
    table.row(say("Read"), whole(account.rows_read))
    if account.rows_filtered:
        table.row(say("Outside the inclusion criteria"), whole(account.rows_filtered))
    if account.missing:
        table.row(say("Dropped for a missing value"), whole(account.rows_missing))
    for name, gaps in account.missing.items():
        table.row(_gap_name(r, name, say), whole(gaps.rows), style="indent")
    if account.rows_unscored:
        table.row(say("Beyond what the model can score"), whole(account.rows_unscored))
    if account.rows_weightless:
        table.row(say("With a weight or count of zero"), whole(account.rows_weightless))
    if account.rows_unmatched:
        table.row(say("In a set with one outcome"), whole(account.rows_unmatched))
    table.row(
        say("Used"), whole(account.rows_used), *[whole(data.events)] * counted, style="strong"
    )
    for name, sample in data.samples.items() if len(data.samples) > 1 else ():
        table.row(
            say.samples[name], whole(sample.n), *[whole(sample.events)] * counted, style="indent"
        )
    return table


def _level_row(table: Table, name: str, level: Level, style: str = "indent") -> None:
    table.row(
        name, whole(level.non_events), bracketed(percent(level.share_of_non_events)), style=style
    )
    table.add(whole(level.events), bracketed(percent(level.share_of_events)))


def _number_rows(table: Table, described: Description, with_medians: bool, say: Words) -> None:
    assert described.non_events is not None and described.events is not None
    sides = described.non_events, described.events
    places = decimals(side.sd for side in sides)
    table.row(say("Mean (SD)"), style="indent")
    for side in sides:
        table.add(fixed(side.mean, places), bracketed(fixed(side.sd, places)))
    if with_medians:
        places = 0 if described.whole else places
        table.row(say("Median (Q1, Q3)"), style="indent")
        for side in sides:
            table.add(
                fixed(side.median, places), bracketed(interval(side.q1, side.q3, "fixed", places))
            )
    else:
        table.merge_up()
    for code, level in described.special.items():
        _level_row(table, say("Code %(value)s", value=code), level)
    if any(side.missing for side in sides):
        table.row(
            say("Missing"), whole(sides[0].missing), "", whole(sides[1].missing), style="indent"
        )


def _predictors(r: Results, say: Words) -> Table | None:
    data = r.data
    if not data.predictors or data.classes:
        return None
    note = say(
        "Numbers have their mean and standard deviation, unless the row says otherwise; levels "
        "have their count and their share of that outcome’s rows."
    )
    table = Table(
        "predictors",
        say("Each predictor by outcome"),
        sentences(note, weighted_note(data.weights, say)),
    )
    table.over((say("Predictor"), 1))
    for is_event, size in ((False, data.n - data.events), (True, data.events)):
        table.over((joined(say.side(is_event), f" (n\u00a0=\u00a0{whole(size)})"), 2))
    table.head("", *[say("Mean, median or n"), say("SD, quartiles or share")] * 2, hidden=True)
    for name, described in data.predictors.items():
        if described.binary and described.levels and described.levels.keys() == {"0", "1"}:
            _level_row(table, say.settings({name: 1}), described.levels["1"], style="")
            continue
        table.row(say.with_unit(name), style="group")
        if described.levels is None:
            _number_rows(table, described, len(data.predictors) <= MOST_WITH_MEDIANS, say)
        for level, counts in (described.levels or {}).items():
            _level_row(table, level, counts)
    return table


def _draw_by_class(figure: Figure, title: str, own: ClassShares, names: list[str]) -> None:
    chart = figure.chart(title=title, x_names=own.levels, y_limits=(0, None), y_style="percent")
    for series, (name, shares) in enumerate(zip(names, own.shares, strict=True)):
        if own.edges is None:
            shift = 0.8 * ((series + 0.5) / len(names) - 0.5)
            chart.bars(range(len(shares)), shares, series, name, 0.76 / len(names), shift)
        else:
            chart.line((own.edges[1:] + own.edges[:-1]) / 2, shares, series, name)


def _distributions(data: Data, say: Words) -> Figure:
    drawn = panelled(data.predictors, lambda name: -abs(data.predictors[name].auc - 0.5))
    figure = Figure(
        say("Distribution of each predictor by outcome"),
        sentences(
            say(
                "Heights are shares of each outcome’s own rows, so they can be compared however "
                "rare one is."
            ),
            len(drawn) < len(data.predictors)
            and say("Only the %(count)s that differ most by outcome are drawn.", count=len(drawn)),
        ),
        grid_columns(len(drawn)),
    )
    labels = say.side(False), say.side(True)
    for name in drawn:
        described = data.predictors[name]
        if described.by_class:
            _draw_by_class(figure, say.with_unit(name), described.by_class, data.outcome.names)
        elif levels := described.levels:
            others = [level.share_of_non_events for level in levels.values()]
            events = [level.share_of_events for level in levels.values()]
            draw_shares(figure, say.label(name), list(levels), None, (others, events), labels)
        elif bins := described.histogram:
            style: Style = "whole" if described.whole else "number"
            shares = bins.non_events, bins.events
            draw_shares(figure, say.with_unit(name), None, bins.edges, shares, labels, style)
    return figure


def _pairs(pairs: Pairs, outcome: Outcome, say: Words) -> Figure:
    figure = Figure(
        say(
            "Pairs of the numeric predictors most clearly associated with the outcome, 0/1 "
            "columns aside"
        ),
        sentences(
            say("Whole numbers are jittered."),
            pairs.sampled and say("A random sample of the rows is drawn."),
        ),
        3 if len(pairs.names) > 1 else 2,
    )
    for x, y in pairs.names:
        chart = figure.chart(say.with_unit(x), say.with_unit(y), height=135)
        for side, name in enumerate(outcome.names):
            series, label = (side, name) if outcome.classes else (1 - side, say.side(bool(side)))
            chart.cloud(pairs.points[x][side], pairs.points[y][side], series, label)
    return figure


def _figures(r: Results, say: Words) -> dict[str, Figure | None]:
    data, pairs = r.data, r.data.pairs
    drawn = bool(data.predictors) and len(data.outcome.names) <= MOST_SERIES["color"]
    return {
        "flow": flow_figure(r, say),
        "distributions": _distributions(data, say) if drawn else None,
        "pairs": _pairs(pairs, data.outcome, say) if drawn and pairs and pairs.names else None,
    }


@dataclass(frozen=True)
class Facts:
    separator: str | None
    unusual_encoding: str | None
    all_rows_used: bool
    many_predictors: bool
    unused_columns: Markup  # grouped by why


def _facts(r: Results, say: Words) -> Facts:
    account, reading = r.data.account, r.data.account.reading
    reasons, by_reason = say.left_out | say.each(ROLES), defaultdict(list)
    for name, why in account.unused_columns.items():
        by_reason[why].append(name)
    groups = (joined(listed(by_reason[why]), " (", reasons[why], ")") for why in sorted(by_reason))
    return Facts(
        separator=say.each(SEPARATORS).get(reading.separator or "", reading.separator),
        unusual_encoding=None
        if reading.encoding in (None, "utf-8")
        else str(reading.encoding).upper(),
        all_rows_used=_all_rows_used(r.data),
        many_predictors=len(r.data.predictors) > MOST_DRAWN_IN_TEXT,
        unused_columns=listed(groups, "; "),
    )


SECTION = Section(
    "data", {"rows": _rows, "table_one": table_one, "predictors": _predictors}, _figures, _facts
)
