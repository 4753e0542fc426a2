"""The flow of participants, from the rows read to the groups compared."""

from collections.abc import Iterator

from markupsafe import Markup

from logitreport.document.charts import Figure
from logitreport.document.language import joined, sentences
from logitreport.document.numbers import whole
from logitreport.document.words import Words
from logitreport.sections.exposure.side_models import total_of
from logitreport.sections.results import Results

MOST_ARMS, MOST_GAPS = 5, 8


def _sized(text: str, size: float) -> Markup:
    return joined(text, f" (n\u00a0=\u00a0{whole(size)})")


def _gaps(r: Results, say: Words) -> list[str]:
    """The columns whose missing values cost rows, the costliest first."""
    account = r.data.account
    names = sorted(account.required_gaps, key=lambda name: -account.missing[name].rows)
    lines: list[str] = [
        joined(
            say("%(name)s missing", name=say.label(name)), ": ", whole(account.missing[name].rows)
        )
        for name in names[:MOST_GAPS]
    ]
    return lines + [say("and %(count)s more", count=len(names) - MOST_GAPS)] * (
        len(names) > MOST_GAPS
    )


def _stages(r: Results, say: Words) -> Iterator[tuple[list[str], list[str]]]:
    account, data = r.data.account, r.data
    losses: list[tuple[Markup, int, list[str], Markup]] = [
        (say("Outside the inclusion criteria"), account.rows_filtered, [], say("Eligible")),
        (say("Dropped for a missing value"), account.rows_missing, _gaps(r, say), say("Complete")),
        (say("With a weight or count of zero"), account.rows_weightless, [], Markup()),
        (say("In a set with one outcome"), account.rows_unmatched, [], Markup()),
    ]
    name, left = say("Rows in the table"), account.rows_read
    for reason, rows, details, rest in losses:
        if rows:
            yield [_sized(name, left)], [_sized(reason, rows), *details]
            name, left = rest, left - rows
    counted = data.weights in ("frequency", "counts")
    weighed = [say("They stand for %(n)s observations", n=whole(data.n))] * counted
    weighed += [say("Matched sets: %(count)s", count=whole(r.model.sets))] * bool(r.model.sets)
    if data.clusters and not data.strata:
        weighed.append(say("Clusters: %(count)s", count=whole(data.clusters)))
    if r.imputation:
        weighed.append(
            say("With imputed values: %(count)s", count=whole(r.imputation.incomplete_rows))
        )
    yield [_sized(say("Analysed"), left), *weighed, *_events(r, data.events, say)], []


def _events(r: Results, count: float, say: Words) -> list[Markup]:
    return [] if r.classes else [say("With the event: %(count)s", count=whole(count))]


def flow_figure(r: Results, say: Words) -> Figure | None:
    if (exposure := r.exposure) is None:
        return None
    lost = r.data.account.lost_by_exposure if exposure.kind != "number" else {}
    order = sorted(
        exposure.counts, key=lambda level: not exposure.groups and level != exposure.reference
    )
    arms = [
        [
            say.with_unit(exposure.column),
            _sized(level, exposure.counts[level].n),
            *_events(r, exposure.counts[level].events, say),
            *[say("Dropped above: %(count)s", count=whole(lost.get(level, 0)))] * bool(lost),
        ]
        for level in order
    ]
    ungrouped = r.data.n - total_of(exposure.counts.values()).n
    note = sentences(
        len(r.data.account.required_gaps) > 1 and say("A row may lack more than one value."),
        ungrouped > 0
        and len(arms) <= MOST_ARMS
        and say(
            "Rows in no group, for a missing value or a code: %(count)s.", count=whole(ungrouped)
        ),
        r.data.weights == "sampling" and say("Counts are unweighted."),
    )
    figure = Figure(say("Flow of participants"), note)
    figure.flow(_stages(r, say), arms if len(arms) <= MOST_ARMS else [])
    return figure
