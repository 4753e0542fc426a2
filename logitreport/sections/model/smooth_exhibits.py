"""A smooth model's ranking of its terms."""

from logitreport.document.charts import Figure
from logitreport.document.language import sentences
from logitreport.document.numbers import fixed
from logitreport.document.tables import Table
from logitreport.document.words import Words
from logitreport.sections.results import Results

MOST_DRAWN = 20


def importance_table(r: Results, say: Words) -> Table | None:
    note = say(
        "Effective degrees of freedom (df) are near 1 for a straight line, and 0 for no effect."
    )
    table = Table("importance", say("Every term of the smooth model"), note)
    table.head(say("Term"), say("Spread in log-odds"), say("df"))
    for name, own in r.importance.items():
        table.row(say.term(name), fixed(own.spread, 3), fixed(own.df, 1))
    return table if table.rows else None


def importance_figure(r: Results, say: Words) -> Figure | None:
    if not (drawn := dict(list(r.importance.items())[:MOST_DRAWN])):
        return None
    note = sentences(
        say(
            "A bar is the standard deviation of that term’s part of the log-odds, over the "
            "training rows. Predictors that overlap share their importance."
        ),
        len(drawn) < len(r.importance)
        and say("Only the %(count)s largest are drawn.", count=len(drawn)),
    )
    figure = Figure(say("How much each term matters"), note)
    names = [say.term(name) for name in drawn]
    chart = figure.chart(
        y=say("Spread in log-odds"), x_names=names, y_limits=(0, None), flipped=True
    )
    for series, label in enumerate((say("Predictor"), say("Interaction"))):
        bars = {k: own.spread for k, own in enumerate(drawn.values()) if own.pair == series}
        if bars:
            chart.bars(
                [*bars], [*bars.values()], series, label if len(bars) < len(drawn) else "", 0.7
            )
    return figure
