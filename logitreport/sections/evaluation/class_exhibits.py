"""The confusion matrix over several classes, and each class's performance against the rest."""

from dataclasses import replace

import numpy as np

from logitreport.document import vocabulary
from logitreport.document.charts import Figure
from logitreport.document.language import sentences
from logitreport.document.numbers import fixed, is_known, whole, with_bounds
from logitreport.document.tables import Table
from logitreport.document.words import Words
from logitreport.sections.curves import round_ceiling
from logitreport.sections.effects.result import MOST_SERIES
from logitreport.sections.evaluation.charts import sample_name, sample_order
from logitreport.sections.exhibits import (
    calibration_chart,
    metric_cells,
    panels,
    roc_chart,
    weighted_note,
)
from logitreport.sections.results import Results, headline_of
from logitreport.sections.study.performance import Performance

BY_CLASS = ("sensitivity", "precision", "f1", "auc", "calibration_slope")
MOST_NUMBERED, WIDEST_HEADINGS = 12, 60  # classes; characters


def _held_out(r: Results) -> Performance:
    return r.evaluation[headline_of(r).sample]


def matrix_table(r: Results, say: Words) -> Table:
    names = r.data.outcome.names
    table = Table("confusion", say("Confusion matrices"), weighted_note(r.data.weights, say) or "")
    table.over(("", 1), (say("Predicted"), len(names)))
    table.head(say("Observed"), *names)
    for sample in sample_order(r):
        table.row(sample_name(sample, say), style="group")
        for name, line in (r.evaluation[sample].matrix_counts or {}).items():
            table.row(name, *map(whole, line.values()), style="indent")
    return table


def class_table(r: Results, say: Words) -> Table | None:
    held_out = _held_out(r)
    if held_out.classes is None or held_out.matrix_counts is None:
        return None
    caption = say(
        "Each class against the rest: %(sample)s", sample=say.samples[headline_of(r).sample]
    )
    note = sentences(
        say("In brackets are %(level)s confidence intervals.", level=say.percent_level()),
        not all(is_known(own[name].value) for own in held_out.classes.values() for name in BY_CLASS)
        and say("A dash means undefined, as is the precision of a class that is never predicted."),
    )
    table, titles = Table("classes", caption, note, whole=12), say.each(vocabulary.METRICS)
    values = table.as_values = Table("classes", caption)
    every = list(next(iter(held_out.classes.values())))
    table.head(say("Class"), "n", *(titles[name] for name in BY_CLASS))
    values.over(("", 2), *((titles[name], 2) for name in every))
    values.head(say("Class"), "n", *[say("Value"), say.ci()] * len(every))
    for name, own in held_out.classes.items():
        size = whole(sum(held_out.matrix_counts[name].values()))
        ends = (map(fixed, (m.value, m.low, m.high)) for m in map(own.__getitem__, BY_CLASS))
        table.row(name, size, *(with_bounds(*three) for three in ends))
        values.row(name, size, *metric_cells(own, every))
    return table


def _heat_map(r: Results, say: Words) -> Figure:
    held_out, names = _held_out(r), r.data.outcome.names
    weights, counts = (
        np.array([[*line.values()] for line in (own or {}).values()], dtype=float)
        for own in (held_out.matrix, held_out.matrix_counts)
    )
    note = sentences(
        say(
            "Shades are shares of each observed class, so a good model is dark along the diagonal."
        ),
        weighted_note(r.data.weights, say),
    )
    sample = say.samples[headline_of(r).sample]
    figure = Figure(say("Observed against predicted classes: %(sample)s", sample=sample), note)
    across = down = names
    if max(map(len, names)) * len(names) > WIDEST_HEADINGS:
        across = [str(k + 1) for k in range(len(names))]
        down = [f"{number}. {name}" for number, name in zip(across, names, strict=True)]
    height = 60 + 24 * min(len(names), MOST_NUMBERED)
    chart = figure.chart(
        say("Predicted"), say("Observed"), x_names=across, y_names=down[::-1], height=height
    )
    # A chart's first row is its lowest.
    texts = [[*map(whole, line)] for line in counts[::-1].tolist()] * (len(names) <= MOST_NUMBERED)
    shares, places = weights / weights.sum(axis=1, keepdims=True), range(len(names))
    chart.heat(
        places, places, shares[::-1], (0, 1), "percent", say("Share"), texts, from_white=True
    )
    return figure


def _curves(r: Results, names: list[str], say: Words) -> Figure:
    figure = Figure(
        say("ROC and calibration curves of each class, on held-out rows"),
        say(
            "Each class is set against the rest. Well-calibrated probabilities follow the "
            "diagonal on the right, where points are tenths of the rows."
        ),
        columns=2,
    )
    points = [r.class_curves[name].calibration_points for name in names]
    top = round_ceiling(1.1 * max(float(max(own.x.max(), own.y.max())) for own in points))
    roc, calibration = roc_chart(figure, say), calibration_chart(figure, say, top, top)
    calibration.diagonal(top)
    for series, name in enumerate(names):
        own = r.class_curves[name]
        roc.line(own.roc.x, own.roc.y, series, name)
        calibration.points(own.calibration_points.x, own.calibration_points.y, series, size=1.5)
        calibration.line(own.calibration.x, own.calibration.y, series, name)
    return figure


def class_figures(r: Results, say: Words) -> dict[str, Figure | None]:
    groups = panels(r.class_curves, MOST_SERIES["color"]) if r.class_curves else []
    curves = [_curves(r, names, say) for names in groups]
    return {
        "confusion": _heat_map(r, say),
        "class_curves": replace(curves[0], siblings=curves[1:]) if curves else None,
    }
