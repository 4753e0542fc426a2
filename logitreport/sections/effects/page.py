"""Effect plots, scenarios and marginal effects on the page."""

from dataclasses import dataclass, replace
from functools import partial

from markupsafe import Markup

from logitreport.document.charts import Figure
from logitreport.document.language import joined, sentences
from logitreport.document.numbers import decimals, fixed, interval, p_value, percent
from logitreport.document.tables import Table
from logitreport.document.words import Words
from logitreport.sections.classes.views import class_views, for_each_class
from logitreport.sections.effects.charts import MOST_BANDS, SCALES, draw_effect, draw_fitted
from logitreport.sections.effects.result import EffectPlot, Effects, Panel, Scenario
from logitreport.sections.exhibits import panels
from logitreport.sections.results import Results
from logitreport.sections.section import Section

MOST_HELD_LISTED = 12


def _scenario_name(s: Scenario, say: Words) -> Markup:
    remarks = (
        s.outside_data
        and say("outside the training data: %(names)s", names=say.terms(s.outside_data)),
        s.not_in_model
        and say("not in the final model: %(names)s", names=say.terms(s.not_in_model)),
    )
    return joined(say.settings(s.settings, 10), *(joined(" (", own, ")") for own in remarks if own))


def _scenarios(r: Results, say: Words) -> Table | None:
    by_class = {name: view.scenarios for name, (view, _) in class_views(r, say).items()}
    event = say("each class") if r.classes else say.event()
    caption = say("Probability of %(event)s in the scenarios asked for", event=event)
    table = Table(
        "scenarios", caption, say("Other predictors are at their means or commonest levels.")
    )
    table.head(say("Scenario"), say("Probability"), say.ci())
    for each in zip(*by_class.values(), strict=True):
        text = _scenario_name(each[0], say)
        if r.classes:
            table.row(text, style="group")
        for name, s in zip(by_class, each, strict=True):
            table.row(name or text, percent(s.probability), style="indent" * bool(name))
            table.add(interval(s.low, s.high, "percent"))
    return table if table.rows else None


def _marginal_effects(r: Results, say: Words) -> Table | None:
    if not r.marginal_effects:
        return None
    note = sentences(
        say(
            "Averaged over the training rows: the slope for a number, scaled to the step shown, "
            "and the difference from the reference for a level. Intervals are by the delta "
            "method."
        ),
        r.model.fills
        and say("A number’s codes and missing values are compared as in the odds ratios."),
    )
    caption = say(
        "Average change in the probability of %(event)s, in percentage points", event=say.event()
    )
    table = Table("marginal_effects", caption, note)
    table.head(say("Predictor"), say("Change"), say.ci(), "p")
    for m in r.marginal_effects.values():
        scale = 100 if m.level else 100 * m.step
        change = joined(" = ", m.level) if m.level else joined(", ", say.per(m.variable, m.step))
        places = max(decimals([scale * m.se]) - 1, 1)
        table.row(joined(say.label(m.variable), change), fixed(scale * m.estimate, places, True))
        table.add(interval(scale * m.low, scale * m.high, "fixed", places), p_value(m.p))
    return table


def _automatic(r: Results, effects: Effects, event: str, say: Words) -> Figure:
    plots = effects.automatic
    note = sentences(
        say("Bands and bars are %(level)s Bayesian intervals.", level=say.percent_level())
        if r.model.intervals == "bayesian"
        else say(
            "Bands and bars are %(level)s confidence intervals (Wald).", level=say.percent_level()
        ),
        effects.is_a_choice
        and (
            say("Only the %(count)s largest are drawn.", count=len(plots))
            if r.importance
            else say("Only the %(count)s with the smallest p are drawn.", count=len(plots))
        ),
        any(plot.observed for plot in plots)
        and say(
            "Circles are observed rates, adjusted for the other predictors, so they should follow "
            "the line."
        ),
        any(plot.outcomes for plot in plots)
        and say("Dots below and above a plot are rows without and with the event."),
    )
    columns = 2 if len(plots) in (1, 2, 4) else 3 if len(plots) <= 12 else 4
    figure = Figure(
        say("Average probability of %(event)s against each predictor", event=event),
        note,
        columns,
    )
    for plot in plots:
        draw_effect(figure, plot, (0, max(effects.ceiling, plot.span[1])), say, small=True)
    return figure


def _drawn_names(plot: EffectPlot, say: Words) -> Markup:
    return say.terms([plot.roles[role] for role in ("x", "y") if role in plot.roles])


def _requested(plot: EffectPlot, say: Words) -> Figure | None:
    if plot.kind == "absent":
        return None
    words = {
        "scale": say(SCALES[plot.scale]),
        "event": say.event(),
        "name": _drawn_names(plot, say),
    }
    if plot.kind == "fitted":
        figure = Figure(
            say("%(scale)s of %(event)s fitted to each row, against %(name)s", **words),
            say("Each row keeps its own values of the other predictors. The line is a smoother."),
        )
        draw_fitted(figure, plot, say)
        return figure
    note = sentences(
        plot.at and say("Held at %(settings)s.", settings=say.settings(plot.at)),
        say("Other predictors are at their means or commonest levels."),
        plot.trimmed and say("Only the first values of a predictor with many are drawn."),
    )
    columns = {1: 1, 2: 2, 4: 2}.get(len(plot.panels), 3)
    figure = Figure(say("%(scale)s of %(event)s against %(name)s", **words), note, columns)
    draw_effect(figure, plot, plot.span, say)
    return figure


def _effects(r: Results) -> Effects:
    """What doesn't depend on the class is the first one's too."""
    found = next(iter(r.classes.values())).effects if r.classes else r.effects
    assert found is not None
    return found


def _in_one_chart(r: Results, names: list[str]) -> Effects:
    """These classes' automatic plots, with a colour for each."""
    each = [effects for name in names if (effects := r.classes[name].effects)]
    merged = [
        replace(
            plots[0],
            roles=plots[0].roles | {"color": r.data.outcome.name},
            values=plots[0].values | {"color": [*names]},
            panels=[
                Panel(None, [replace(p.panels[0].series[0], color=k) for k, p in enumerate(plots)])
            ],
            span=(0, max(plot.span[1] for plot in plots)),
        )
        for plots in zip(*(own.automatic for own in each), strict=True)
    ]
    return replace(each[0], automatic=merged, ceiling=max(own.ceiling for own in each))


def _automatic_figure(r: Results, say: Words) -> Figure | None:
    if not _effects(r).automatic:
        return None
    if r.effects is not None:
        return _automatic(r, r.effects, say.event(), say)
    groups = panels(r.classes, MOST_BANDS)
    first, *rest = (_automatic(r, _in_one_chart(r, own), say("each class"), say) for own in groups)
    return replace(first, siblings=rest)


def _figures(r: Results, say: Words) -> dict[str, Figure | None]:
    def requested(index: int, view: Results, words: Words) -> Figure | None:
        return _requested((view.effects or _effects(view)).requested[index], words)

    return {"effects": _automatic_figure(r, say)} | {
        f"effect_{k + 1}": for_each_class(partial(requested, k))(r, say)
        for k in range(len(_effects(r).requested))
    }


@dataclass(frozen=True)
class Request:
    figure: str  # its key
    names: Markup


@dataclass(frozen=True)
class Facts:
    held_at: Markup | None  # if there are few enough to list
    requests: list[Request]
    undrawn: list[str]
    at_median: list[str]
    many_classes: bool


def _facts(r: Results, say: Words) -> Facts:
    effects = _effects(r)
    usual, plots = effects.usual, enumerate(effects.requested, 1)
    return Facts(
        say.settings(usual) if len(usual) <= MOST_HELD_LISTED else None,
        [Request(f"effect_{k}", _drawn_names(plot, say)) for k, plot in plots],
        effects.undrawn,
        effects.at_median,
        len(r.classes) > MOST_BANDS,
    )


SECTION = Section(
    "effects",
    {"scenarios": _scenarios, "marginal_effects": for_each_class(_marginal_effects)},
    _figures,
    _facts,
    applies=lambda r: (
        bool(r.model.terms) or any(map(r.appendix.settings.get, ("effects", "scenarios")))
    ),
)
