"""Table 1 as journals print it, and as plain values."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from markupsafe import Markup

from logitreport.document.language import joined, listed, sentences
from logitreport.document.numbers import (
    NOTHING,
    Number,
    decimals,
    fixed,
    is_known,
    p_value,
    percent,
    whole,
)
from logitreport.document.tables import Table
from logitreport.document.words import Words
from logitreport.sections.exhibits import panels, weighted_note
from logitreport.sections.results import Results
from logitreport.sections.table_one.result import Characteristic, Described
from logitreport.stats.groups.tests import GroupTest
from logitreport.text import to_translate

GROUPS_ACROSS = 4

TESTS: dict[GroupTest, str] = {
    "welch_t": to_translate("Welch’s t test for means"),
    "welch_anova": to_translate("Welch’s analysis of variance for means"),
    "kruskal_wallis": to_translate("the Kruskal–Wallis test for medians"),
    "chi_squared": to_translate("Pearson’s χ² test for counts"),
    "fisher": to_translate("Fisher’s exact test where an expected count is under 5"),
    "fisher_simulated": to_translate("Fisher’s test by simulation for large, sparse tables"),
    "design_wald": to_translate("a design-based Wald test for means"),
    "design_rank": to_translate("a design-based rank test for medians"),
    "conditional": to_translate("a conditional likelihood-ratio test of each alone"),
    "rao_scott": to_translate("the Rao–Scott test for counts"),
}

Cell = Callable[[Described], str]


def shows_p(r: Results) -> bool:
    """Between randomised arms any difference is chance, so a test would say nothing."""
    return not (r.exposure and r.exposure.randomised and r.exposure.column == r.table_one.by)


def tests_used(r: Results, say: Words) -> Markup:
    used = {row.test for row in r.table_one.rows.values() if is_known(row.p) and shows_p(r)}
    return listed((say(text) for test, text in TESTS.items() if test in used), "; ")


def _with_detail(value: Number, detail: str) -> Number:
    if value == NOTHING:
        return value
    return Number(f"{value} ({detail})", *value.values, anchor=len(value))


def _level_cell(level: str, own: Described) -> Number:
    share = own.levels[level]
    return _with_detail(whole(share.n), percent(share.share, 1).removesuffix("%"))


def _number_cell(row: Characteristic, own: Described) -> Number:
    assert own.numbers is not None and row.overall.numbers is not None
    numbers, overall = own.numbers, row.overall.numbers
    if row.summary == "mean":
        places = max(decimals([overall.sd]) - 1, int(overall.sd < 100))
        return _with_detail(fixed(numbers.mean, places), fixed(numbers.sd, places))
    most = decimals([overall.q3 - overall.q1 or overall.sd])
    places = most if row.places is None else min(row.places, most)
    low, middle, high = (  # a quartile may fall between two values
        fixed(value, places + (places < most and abs(round(value, places) - value) > 1e-9))
        for value in (numbers.q1, numbers.median, numbers.q3)
    )
    return _with_detail(middle, f"{low}, {high}" if numbers.q1 < 0 else f"{low}–{high}")


def _lines(name: str, row: Characteristic, say: Words) -> Iterator[tuple[str, Cell | None]]:
    """A characteristic's own line, and those that are indented under it."""
    if row.summary == "mean":
        yield say("%(name)s, mean (SD)", name=say.with_unit(name)), partial(_number_cell, row)
    elif row.summary == "median":
        yield say("%(name)s, median (IQR)", name=say.with_unit(name)), partial(_number_cell, row)
    elif list(row.overall.levels) == ["0", "1"]:
        yield say("%(name)s, n (%%)", name=say.settings({name: 1})), partial(_level_cell, "1")
    else:
        yield say("%(name)s, n (%%)", name=say.label(name)), None
        yield from ((level, partial(_level_cell, level)) for level in row.overall.levels)
    for code in row.overall.special:
        yield say("Code %(value)s", value=code), partial(_code_cell, code)
    if row.overall.missing:
        yield say("Missing"), lambda own: whole(own.missing)


def _code_cell(code: str, own: Described) -> Number:
    return whole(own.special[code])


def _note(r: Results, say: Words) -> Markup:
    own, tests = r.table_one, tests_used(r, say)
    rows = own.rows.values()
    return sentences(
        weighted_note(r.data.weights, say),
        any(row.overall.missing or row.overall.special for row in rows)
        and say("Summaries and tests are of the rows that have a value."),
        own.ungrouped
        and say(
            "Rows without a value of %(name)s (%(count)s) count only in the overall column.",
            name=say.label(own.by),
            count=whole(own.ungrouped),
        ),
        tests and say("p-values are from %(tests)s.", tests=tests),
        any(row.summary == "median" for row in rows) and say("IQR: first to third quartile."),
        any(row.summary == "mean" for row in rows) and say("SD: standard deviation."),
        say("SMD: absolute standardised mean difference.")
        if len(own.groups) == 2
        else say("SMD: absolute standardised mean difference, averaged over pairs of groups."),
    )


def _heading(name: str, size: float) -> Markup:
    return joined(name, f" (n\u00a0=\u00a0{whole(size)})")


def _panel(r: Results, groups: list[str], say: Words) -> Table:
    """Some of the groups. The first panel has the overall column, and the last the tests."""
    own = r.table_one
    first, last = (groups[end] == list(own.groups)[end] for end in (0, -1))
    tests = [*["p"] * shows_p(r), "SMD"] * last
    caption = say("Characteristics by %(name)s", name=say.label(own.by))
    table = Table("table_one", caption, _note(r, say) if last else "", whole=20)
    table.over(("", 1 + first), (say.with_unit(own.by), len(groups)), *[("", len(tests))] * last)
    table.head(say("Characteristic"), *[_heading(say("Overall"), own.n)] * first)
    table.head(*(_heading(group, own.groups[group]) for group in groups), *tests)
    for name, row in own.rows.items():
        columns = [*[row.overall] * first, *(row.groups[group] for group in groups)]
        for index, (text, cell) in enumerate(_lines(name, row, say)):
            table.row(text, style="indent" if index else "" if cell else "group")
            table.add(*(cell(column) if cell else "" for column in columns))
            if last and not index:
                table.add(*[p_value(row.p)] * shows_p(r), fixed(row.smd))
    return table


def _statistics(own: Described, say: Words) -> Iterator[tuple[str, Number]]:
    if numbers := own.numbers:
        names = say("Mean"), say("SD"), say("Median"), "Q1", "Q3"
        values = numbers.mean, numbers.sd, numbers.median, numbers.q1, numbers.q3
        yield from zip(names, map(fixed, values), strict=True)
    for level, share in own.levels.items():
        yield joined(level, ", n"), whole(share.n)
        yield joined(level, ", ", say("share")), percent(share.share)
    yield from ((say("Code %(value)s", value=code), whole(n)) for code, n in own.special.items())
    yield say("Missing"), whole(own.missing)


def _values(r: Results, caption: str, say: Words) -> Table:
    own, table = r.table_one, Table("table_one", caption)
    table.head(say("Characteristic"), say("Overall"))
    table.head(*(say.settings({own.by: group}) for group in own.groups), "p", "SMD")
    table.row("n", whole(own.n), *map(whole, own.groups.values()))
    for name, row in own.rows.items():
        table.row(say.with_unit(name), *[""] * (len(own.groups) + 1), style="group")
        table.add(p_value(row.p), fixed(row.smd))
        columns = (_statistics(column, say) for column in (row.overall, *row.groups.values()))
        for line in zip(*columns, strict=True):
            table.row(line[0][0], *(value for _, value in line), style="indent")
    return table


def table_one(r: Results, say: Words) -> Table | None:
    if not r.table_one.rows:
        return None
    first, *rest = (_panel(r, own, say) for own in panels(r.table_one.groups, GROUPS_ACROSS))
    return replace(first, continued=rest, as_values=_values(r, first.caption, say))
