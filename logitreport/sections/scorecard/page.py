"""A scorecard's tables and charts."""

from dataclasses import astuple

from markupsafe import Markup

from logitreport.document.charts import Figure
from logitreport.document.language import sentences
from logitreport.document.numbers import (
    fixed,
    interval,
    is_known,
    out_of,
    percent,
    whole,
)
from logitreport.document.tables import Table
from logitreport.document.words import Words
from logitreport.sections.exhibits import draw_shares, weighted_note
from logitreport.sections.results import Results, headline_of
from logitreport.sections.scorecard.labels import bin_label, score_band, score_cell
from logitreport.sections.scorecard.result import Characteristic, Scorecard
from logitreport.sections.section import Section
from logitreport.text import to_translate

MOST_ON_PAGE_ONE = 8
SUMMARY_LABEL, CHART_LABEL = 28, 14  # characters, past which a bin's members are cut short
REASONS = {
    "one_bin": to_translate("Its rows form only one bin"),
    "weak": to_translate("Weak: its information value is under 0.02"),
    "adds_little": to_translate("It adds little to the others"),
    "no_room": to_translate("There are too few outcomes to add it"),
    "wrong_sign": to_translate("Beside the others, its points would run the wrong way"),
    "not_selected": to_translate("Selection left it out"),
    "duplicate": to_translate("The others determine it"),
}


def card_of_results(r: Results) -> Scorecard:
    assert r.scorecard is not None
    return r.scorecard


def _rates_note(r: Results, say: Words) -> Markup | None:
    if r.model.population_rate:
        return say("Counts are of the rows; shares and rates are the population’s.")
    return weighted_note(r.data.weights, say)


def _range_of(own: Characteristic) -> int:
    return max(b.points for b in own.bins) - min(b.points for b in own.bins)


def leading_characteristics(r: Results, say: Words) -> Table | None:
    if r.scorecard is None or not (every := r.scorecard.characteristics):
        return None
    names = sorted(every, key=lambda name: -_range_of(every[name]))[:MOST_ON_PAGE_ONE]
    caption = say("The characteristics that move the score most")
    table = Table("leading_characteristics", caption)
    table.head(say("Characteristic"), say("Fewest points"), say("Most points"), "IV")
    for name in names:
        ranked = sorted(every[name].bins, key=lambda own: own.points)
        table.row(say.with_unit(name))
        for own in (ranked[0], ranked[-1]):
            table.add(f"{score_cell(own.points)} ({bin_label(own.members, say, SUMMARY_LABEL)})")
        table.add(fixed(every[name].information_value))
    return table


def _points(r: Results, say: Words) -> Table | None:
    card = card_of_results(r)
    table = Table("points", say("The points table"), folded=False)
    table.note = say("A range includes its lower end, and not its upper.")
    table.head(say("Characteristic and bin"), say("Points"))
    for name, own in card.characteristics.items():
        table.row(say.with_unit(name), style="group")
        for each in own.bins:
            table.row(bin_label(each.members, say), score_cell(each.points), style="indent")
    return table if table.rows else None


def _characteristics(r: Results, say: Words) -> Table | None:
    note = say(
        "Information value (IV) measures a characteristic alone. Its coefficient would be about −1 "
        "if it stood alone, and is nearer 0 the more the others say the same. A variance inflation "
        "factor (VIF) of 1 means no overlap."
    )
    table = Table("characteristics", say("The card’s characteristics"), note, False, whole=15)
    table.head(say("Characteristic"), say("Bins"), "IV", say("Coefficient"), "VIF")
    table.head(say("Range of points"))
    for name, own in card_of_results(r).characteristics.items():
        table.row(say.label(name), whole(len(own.bins)), fixed(own.information_value, 3))
        table.add(fixed(own.coefficient, 3), fixed(own.vif), whole(_range_of(own)))
    return table if table.rows else None


def _bins(r: Results, say: Words) -> Table | None:
    note = sentences(
        say(
            "Weight of evidence (WoE) is ln(share of good rows / share of bad rows), so it is "
            "higher where the risk is lower. A bin that lacks either has a half added to both."
        ),
        _rates_note(r, say),
    )
    table = Table("bins", say("Each bin, in the training rows"), note, folded=False)
    table.head(say("Characteristic and bin"), "n", say("Share"), say("Bad"), say("Bad rate"))
    table.head("WoE", "IV", say("Points"))
    for name, own in card_of_results(r).characteristics.items():
        table.row(say.with_unit(name), *[""] * 5, fixed(own.information_value, 3), style="group")
        for b in own.bins:
            table.row(
                bin_label(b.members, say),
                whole(b.n),
                percent(b.share),
                whole(b.events),
                style="indent",
            )
            table.add(percent(b.bad_rate), fixed(b.woe, 3), fixed(b.information_value, 3))
            table.add(score_cell(b.points))
    return table if table.rows else None


def _dropped(r: Results, say: Words) -> Table | None:
    table = Table("dropped", say("Characteristics that were dropped, and why"))
    table.head(say("Characteristic"), "IV", say("Reason"), say("Overlaps with"))
    for name, own in card_of_results(r).dropped.items():
        table.row(say.label(name), fixed(own.information_value, 3), say(REASONS[own.reason]))
        table.add(say.label(own.overlaps) if own.overlaps else "—")
    return table if table.rows else None


def _ranking(r: Results, say: Words) -> Table:
    samples = card_of_results(r).samples
    shifts = any(is_known(own.psi) for own in samples.values())
    note = sentences(
        say(
            "Gini is 2 × AUC − 1, and KS is the widest gap between the shares of good and bad rows "
            "below any score. Chance gives a Gini of 0."
        ),
        shifts and say("PSI is the shift among the grades, from the training rows."),
    )
    table = Table("gini", say("How well the score ranks"), note)
    table.head(say("Sample"), say("Bad / n"), say("Gini"), say.ci(), "KS", say("Mean score"))
    table.head(*["PSI"] * shifts)
    for name, own in samples.items():
        style = "strong" if name == headline_of(r).sample else ""
        table.row(say.samples[name], out_of(own.events, own.n), style=style)
        table.add(fixed(own.gini.value), interval(own.gini.low, own.gini.high), fixed(own.ks))
        table.add(score_cell(own.mean_score), *[fixed(own.psi, 3)] * shifts)
    return table


def _grades(r: Results, say: Words) -> Table | None:
    if not (card := card_of_results(r)).characteristics:
        return None
    note = sentences(say.held_out(), _rates_note(r, say))
    table = Table("grades", say("Rating grades, from the best"), note, False, whole=15)
    table.over(("", 4), (say("Bad rate"), 3))
    table.head(say("Grade"), say("Scores"), say("Share"), say("Bad / n"))
    table.head(say("Predicted"), say("Observed"), say.ci())
    floors = [own.lowest for own in card.grades if own.lowest is not None]
    for own in card.grades:
        table.row(
            str(own.grade),
            score_band(own.grade, floors),
            percent(own.share),
            out_of(own.events, own.n),
        )
        table.add(percent(own.predicted), percent(own.observed))
        table.add(interval(own.low, own.high, "percent"))
    return table


def _cutoffs(r: Results, say: Words) -> Table | None:
    if (card := card_of_results(r)).cutoff is None:
        return None
    note = sentences(say.held_out(), say("The row in bold is the summary’s."))
    table = Table("cutoffs", say("Approval rate against bad rate"), note, False, whole=15)
    table.over(("", 2), (say("Bad rate"), 2), (say("Share declined"), 2))
    table.head(say("Approve from"), say("Approval rate"), say("Approved"), say("Declined"))
    table.head(say("Of bad rows"), say("Of good rows"))
    for own in card.cutoffs:
        table.row(score_cell(own.score), style="strong" if own.score == card.cutoff.score else "")
        table.add(*map(percent, astuple(own)[1:]))
    return table


def _bin_charts(r: Results, say: Words) -> Figure:
    note = say("Bars are bad rates in the training rows, and the dashed line is the overall rate.")
    every = card_of_results(r).characteristics
    figure = Figure(say("The bad rate in each bin"), note, 2 if len(every) < 5 else 3)
    tallest = max(len(own.bins) for own in every.values())
    for name, own in every.items():
        chart = figure.chart(
            title=say.with_unit(name),
            x_names=[bin_label(b.members, say, CHART_LABEL) for b in own.bins],
            y_limits=(0, None),
            y_style="percent",
            height=44 + 9 * tallest,
            flipped=True,
        )
        chart.bars(range(len(own.bins)), [b.bad_rate for b in own.bins], width=0.7)
        chart.rule(y=sum(b.share * b.bad_rate for b in own.bins if b.share))
    return figure


def _figures(r: Results, say: Words) -> dict[str, Figure | None]:
    card = card_of_results(r)
    if card.cutoff is None:
        return {"bins": None, "scores": None}
    spread, note = card.spread, sentences(say.held_out(), say("Dashes mark the summary’s cut-off."))
    figure = Figure(say("The scores, and what a cut-off does"), note, 2)
    shares, labels = (spread.goods, spread.bads), (say("Good"), say("Bad"))
    draw_shares(figure, say("Share of each outcome, by score"), None, spread.edges, shares, labels)
    figure.charts[-1].rule(x=card.cutoff.score)
    trade = figure.chart(
        say("Approval rate"),
        title=say("Bad rate among the approved"),
        x_limits=(0, 1),
        y_limits=(0, None),
        x_style="percent",
        y_style="percent",
    )
    trade.line(spread.approval_rates, spread.bad_rates)
    trade.rule(x=card.cutoff.approval_rate)
    return {"bins": _bin_charts(r, say), "scores": figure}


SECTION = Section(
    "scorecard",
    {
        "points": _points,
        "characteristics": _characteristics,
        "bins": _bins,
        "dropped": _dropped,
        "gini": _ranking,
        "grades": _grades,
        "cutoffs": _cutoffs,
    },
    _figures,
    applies=lambda r: r.scorecard is not None,
)
