"""The odds-ratio table, with its forest plot beside the numbers."""

from dataclasses import replace

from markupsafe import Markup

from logitreport.document.language import joined, sentences
from logitreport.document.numbers import (
    Number,
    exact,
    is_known,
    marked,
    out_of,
    p_value,
    ratio,
    ratio_interval,
    whole,
    with_interval,
)
from logitreport.document.tables import Mark, Table
from logitreport.document.words import Words
from logitreport.sections.classes.views import class_views
from logitreport.sections.exhibits import panels
from logitreport.sections.model.odds_ratios import OddsRatio, PredictorRatios, RatioRow
from logitreport.sections.model.result import FinalModel
from logitreport.sections.results import Results

CRUDE, FULL, FINAL = 0, 1, -1  # the order of the models' columns
CLASSES_ACROSS = 3
ABSENCES = ("special", "missing")


def interval_note(model: FinalModel, say: Words) -> Markup:
    if model.intervals == "bayesian":
        return say("Intervals are Bayesian, as mgcv’s are, and take the penalties as known.")
    if model.imputations:
        return say(
            "Intervals and p-values are pooled over %(count)s imputations, by Rubin’s rules.",
            count=model.imputations,
        )
    if model.strata:
        return say("Intervals and p-values are Wald’s, with design-based standard errors.")
    if model.sets and model.intervals == "profile":
        return say("Intervals and p-values are by the profile of the conditional likelihood.")
    if model.intervals == "profile":
        return say("Intervals and p-values are by profile likelihood.")
    if model.tests == "robust_wald":
        return say("Intervals and p-values are Wald’s, with robust standard errors.")
    return say("Intervals and p-values are Wald’s.")


def every_row(r: Results) -> list[RatioRow]:
    return [row for predictor in r.odds_ratios.values() for row in predictor.rows]


def is_switch(r: Results, name: str, row: RatioRow) -> bool:
    """Whether the row compares 1 with 0 in a column that has only those."""
    return r.data.predictors[name].binary and row.value == 1


def named_comparison(r: Results, name: str, row: RatioRow, say: Words) -> Markup:
    compared = say.one_against_zero() if is_switch(r, name, row) else say.comparison(name, row)
    named = say.with_unit(name) if row.kind == "between" else say.label(name)
    return joined(joined(named, ", ", compared), say.settings(row.within), between="; ")


def mark_of(odds: OddsRatio | None) -> Mark | None:
    known = odds is not None and is_known(odds.value) and odds.value > 0
    return Mark(odds.value, odds.low, odds.high) if odds and known else None


def _note(r: Results, say: Words) -> Markup:
    rows = every_row(r)
    joint = any(own.test and own.test.df > 1 for own in r.odds_ratios.values())
    all_penalised = r.model.penalised
    others = (odds for row in rows for odds in (row.crude, row.full) if odds)
    penalised = any(odds.estimator == "firth" for odds in others)
    unknown = any(row.adjusted and not is_known(row.adjusted.value) for row in rows)
    return sentences(
        interval_note(r.model, say),
        say("A p-value beside a predictor’s name tests it for all classes together.")
        if r.model.kind == "nominal"
        else joint and say("A p-value beside a predictor’s name tests all of its terms together."),
        joint
        and any(row.absent for row in rows)
        and say("It leaves out the rows for missing values and codes."),
        all_penalised and say("The final model’s ratios have Firth’s penalty."),
        penalised and say("† With Firth’s penalty."),
        r.model.imputations and say("Counts are of the rows that have a value."),
        unknown and say("A dash means that these rows give no estimate."),
    )


class _Builder:
    def __init__(self, r: Results, say: Words) -> None:
        self.r, self.say, rows = r, say, every_row(r)
        self.both_levels: dict[int, str] = {}  # the counts of a 0/1 column, by its one row
        self.first_rows: dict[int, str] = {}  # where each predictor starts
        self.with_full = any(row.full for row in rows)
        caption = say("Crude and adjusted odds ratios for %(event)s", event=say.event())
        plotted = say("The plot shows the final model’s ratios, on a logarithmic scale.")
        if r.exposure:
            caption = say("The covariates’ odds ratios for %(event)s", event=say.event())
            plotted = say(
                "These are not the covariates’ effects: the model was chosen for the exposure, so "
                "each may lack confounders of its own, and hold its own consequences."
            )
        self.table = table = Table(
            "odds_ratios", caption, sentences(plotted, _note(r, say)), folded=False
        )
        table.over(("", 2), (say("Crude"), 2))
        if self.with_full:
            table.over((say("Full model"), 2), (say("Final model"), 3))
        else:
            table.over((say("Adjusted"), 3))
        table.head(say("Predictor"), say.events_of_n())
        table.head(*[say("OR"), say.ci()] * (2 + self.with_full), "p")

    def _cells(self, odds: OddsRatio | None, reference: bool, mark: str = "†") -> tuple[str, str]:
        if reference:
            return whole(1), self.say("reference")
        if odds is None:
            return "", ""
        value = marked(ratio(odds.value, odds.low, odds.high), mark * (odds.estimator == "firth"))
        return value, ratio_interval(odds.low, odds.high)

    def _row(self, text: str, row: RatioRow, in_model: bool, style: str = "indent") -> None:
        table, overall = self.table, not row.within
        table.row(text, style=style)
        table.add(out_of(row.events or 0, row.n) if row.n and overall else "")
        table.add(*self._cells(row.crude if overall else None, row.reference and overall))
        if self.with_full:
            table.add(*self._cells(row.full, row.reference))
        table.add(*self._cells(row.adjusted, row.reference and in_model, mark=""))
        table.add(p_value(row.adjusted.p) if row.adjusted else "")
        table.rows[-1].mark = Mark(1) if row.reference and in_model else mark_of(row.adjusted)

    def _at_one_and_zero(self, row: RatioRow, at_zero: tuple[float, float]) -> str:
        sizes = (row.events or 0, row.n or 0), at_zero
        one, zero = (f"{whole(events)}/{whole(n)}" for events, n in sizes)
        text = str(self.say("%(value)s vs %(base)s", value=one, base=zero))
        if self.r.model.n >= 1000:  # on one line, it would crowd out the names
            text = text.replace(" ", "\n", 1)
        return Number(text, anchor=text.rindex("/"))

    def _text(self, name: str, row: RatioRow) -> str:
        stepped = row.kind in ("step", "doubling")
        return self.say.comparison(name, row) if stepped else exact(row.value)

    def _within_partners(self, name: str, predictor: PredictorRatios, rows: list[RatioRow]) -> None:
        """The crude ratios first, then the adjusted ones at each value of the partners."""
        say = self.say
        for row in (row for row in rows if row.within == rows[0].within):
            self._row(
                self._text(name, row), replace(row, within={}, full=None, adjusted=None), False
            )
        for row in (row for row in rows if not row.reference):
            self._row(joined(say.comparison(name, row), "; ", say.settings(row.within)), row, True)
        for crossed in predictor.interactions:
            self.table.row(say("Interaction: %(term)s", term=say.term(crossed)), style="indent")
            self.table.end_with(p_value(self.r.model.term_tests[crossed].p))

    def add(self, name: str, predictor: PredictorRatios) -> None:
        say, in_model = self.say, predictor.test is not None
        self.first_rows[len(self.table.rows)] = name
        rows = [row for row in predictor.rows if row.kind not in ABSENCES]
        if len(predictor.rows) == 1 and not rows[0].reference:
            compared = say.comparison(name, rows[0])
            if is_switch(self.r, name, rows[0]):
                compared = say.one_against_zero()
                self.both_levels[len(self.table.rows)] = self._at_one_and_zero(
                    rows[0], predictor.at_zero
                )
            self._row(joined(say.label(name), ", ", compared), rows[0], in_model, style="")
            return
        self.table.row(
            say.label(name) if rows[0].kind == "step" else say.with_unit(name), style="group"
        )
        if predictor.test and predictor.test.df > 1:
            self.table.end_with(p_value(predictor.test.p))
        if rows[0].within:
            self._within_partners(name, predictor, rows)
        else:
            for row in rows:
                self._row(self._text(name, row), row, in_model)
        for row in (row for row in predictor.rows if row.kind in ABSENCES):
            self._row(say.absence(name, row), row, True)


def _as_printed(builder: _Builder, shown: tuple[int, int], say: Words) -> Table:
    """Two of the table's models, with each ratio and its interval in one cell."""

    def cell(value: str, bounds: str) -> str:
        if isinstance(value, Number) and isinstance(bounds, Number):
            return with_interval(value, *bounds.values)
        return Number(f"1 ({bounds})", 1, anchor=1, follows=True) if value else ""

    table = builder.table
    printed = replace(table, spans=[], header=table.header[:2], rows=[], as_values=table)
    first, second = (table.spans[1:][model][0] for model in shown)
    printed.over(("", 2), (first, 1), (second, 2))
    printed.head(*[say("OR (%(ci)s)", ci=say.ci())] * 2, "p")
    for index, row in enumerate(table.rows):
        name, counts, *pairs, p = [*row.contents, *[""] * (len(table.header) - len(row.contents))]
        ratios = list(map(cell, pairs[::2], pairs[1::2]))
        cells = [name, builder.both_levels.get(index, counts), *(ratios[k] for k in shown), p]
        printed.rows.append(replace(row, contents=cells))
    return printed


def _built(r: Results, say: Words) -> _Builder:
    builder = _Builder(r, say)
    for name in (name for name in r.importance or r.odds_ratios if name in r.odds_ratios):
        if r.exposure is None or name != r.exposure.column:
            first = len(builder.table.rows)
            builder.add(name, r.odds_ratios[name])
            if name in r.importance and (held := r.importance[name].held):
                for row in builder.table.rows[first : first + 1]:
                    at = say("at %(settings)s", settings=say.settings(held))
                    row.contents[0] = joined(row.contents[0], at, between=", ")
    return builder


def _without_tests(table: Table, r: Results, say: Words) -> Table:
    """A smooth model has no crude ratios and no p-values."""

    def only(own: Table, kept: list[int]) -> Table:
        rows = [
            replace(row, contents=[row.contents[k] for k in kept if k < len(row.contents)])
            for row in own.rows
        ]
        return replace(own, spans=[], header=[own.header[k] for k in kept], rows=rows)

    assert table.as_values is not None
    note = sentences(
        say("The ratios are shrunk toward 1, and the predictors are in order of importance."),
        any(own.pair for own in r.importance.values())
        and say(
            "A ratio that is stated at other predictors’ values differs at other values of those."
        ),
        interval_note(r.model, say),
    )
    return replace(
        only(table, [0, 1, 3]),
        caption=say("Odds ratios for %(event)s, between stated values", event=say.event()),
        note=note,
        folded=None,
        as_values=only(table.as_values, [0, 1, 4, 5]),
    )


def odds_ratio_table(r: Results, say: Words) -> Table | None:
    table = _as_printed(_built(r, say), (CRUDE, FINAL), say)
    if r.importance:
        table = _without_tests(table, r, say)
    return table if table.rows else None


def full_model_table(r: Results, say: Words) -> Table | None:
    if not any(row.full for row in every_row(r)):
        return None
    table = _as_printed(_built(r, say), (FULL, FINAL), say)
    return replace(
        table,
        key="full_model",
        caption=say("Odds ratios in the full model and the final one"),
        note=_note(r, say),
        folded=True,
        rows=[replace(row, mark=None) for row in table.rows],
    )


def classes_side_by_side(r: Results, say: Words) -> Table | None:
    """A nominal model's adjusted ratios, with a column for each class."""
    if r.model.kind != "nominal" or r.exposure or not r.odds_ratios:
        return None
    builders = {name: _built(*view) for name, view in class_views(r, say, of_odds=True).items()}
    printed = {name: _as_printed(own, (CRUDE, FINAL), say) for name, own in builders.items()}
    first, outcome = next(iter(builders.values())), r.data.outcome
    caption = say(
        "Adjusted odds ratios for each class of %(name)s, against “%(base)s”",
        name=outcome.label,
        base=outcome.names[0],
    )

    def panel(names: list[str], last: bool) -> Table:
        table = Table("class_odds_ratios", caption, _note(r, say) if last else "", folded=False)
        table.over(("", 1), (say("OR (%(ci)s)", ci=say.ci()), len(names)), *[("", 1)] * last)
        table.head(say("Predictor"), *names, *["p"] * last)
        for index, row in enumerate(printed[names[0]].rows):
            cells = (printed[name].rows[index].contents[-2] for name in names)
            table.row(row.contents[0], *cells, style=row.style)
            if (
                last
                and (name := first.first_rows.get(index))
                and (test := r.odds_ratios[name].test)
            ):
                table.add(p_value(test.p))
        return table

    *earlier, final = panels(printed, CLASSES_ACROSS)
    head, *rest = *(panel(names, False) for names in earlier), panel(final, True)
    return replace(head, continued=rest)
