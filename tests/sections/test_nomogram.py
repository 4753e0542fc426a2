"""Reading a nomogram as a person would, from the ticks that are drawn."""

import re
from itertools import pairwise

import docx
import numpy as np
import pandas as pd
import pypdf
import pytest
from scipy.special import expit, logit
from support import simulated, text_of

from logitreport import analyze
from logitreport.document.charts import PAGE_WIDTH
from logitreport.document.words import Words
from logitreport.render.charts.ruler_labels import LABEL_SIZE
from logitreport.render.charts.rulers import rows_of, rulers_height
from logitreport.render.charts.scales import text_width
from logitreport.sections.calculator.nomogram_figure import nomogram_figure

ONLY = {"output": {"sections": ["calculator"]}}


def table(rows=1500):
    rng, frame = np.random.default_rng(3), simulated(2, rows)
    frame = frame.assign(
        dose=rng.lognormal(size=rows).round(3),
        age=rng.integers(18, 81, rows),
        known=rng.normal(0, 0.3, rows),
        job=rng.choice([f"Occupation of the long-winded kind {k}" for k in range(12)], rows),
    )
    score = 0.4 * frame.a**2 - frame.b + 0.6 * np.log(frame.dose) + (frame.age - 60) / 40
    score += (frame.g == "west") * frame.b + rng.logistic(size=rows)
    grade = np.array(["low", "mid", "high"])[np.digitize(score, [-1, 1])]
    return frame.assign(y=(score > 0) * 1, grade=grade)


def with_gaps(frame):
    return frame.assign(age=frame.age.mask(frame.index % 7 == 0, 999).mask(frame.index % 5 == 0))


CASES = {
    "straight": {"predictors": ["b", "g", "age", "job"]},
    "curved": {"predictors": [{"square": "a"}, {"spline": "b"}, {"log": "dose"}]},
    "jumps": {"predictors": ["age", {"bins": "age", "cuts": [40]}, "b"]},
    "crossed": {"predictors": [{"interaction": ["g", "b"]}, {"square": "a"}]},
    "shifted": {
        "outcome": {"column": "y", "population_rate": 0.03},
        "predictors": ["b", "g"],
        "model": {"estimator": "firth"},
    },
    "offset": {"predictors": ["b"], "offset": "known"},
    "gaps": {
        "predictors": ["b", "age"],
        "missing": "impute",
        "variables": {"age": {"special_values": [999]}},
    },
    "ordinal": {
        "outcome": {"column": "grade", "kind": "ordinal"},
        "predictors": ["b", "g", {"log": "dose"}],
        "variables": {"grade": {"levels": ["low", "mid", "high"]}},
    },
}


@pytest.fixture(scope="module", params=CASES)
def drawn(request):
    frame = with_gaps(table()) if request.param == "gaps" else table()
    analysis = analyze({"outcome": "y"} | CASES[request.param] | ONLY, frame)
    figure = nomogram_figure(analysis.results.nomogram, Words({}, analysis.subject()))
    return analysis, frame, figure.charts[0].rulers


def number(text):
    return float(text.replace("−", "-").replace(",", "").rstrip("%"))


def named(row):
    """Its labels' texts and their ticks' places on the page, in the order of their values."""
    places = {label.tick: label.text for label in (*row.marking.above, *row.marking.below)}
    return {text: place for place, text in sorted(places.items())}


def between(row):
    pairs = sorted((number(text), place) for text, place in named(row).items())
    return np.array(pairs).T


def place_on(row, case):
    """Where the case falls on a predictor's ruler, or None if that isn't the one for it."""
    value, detail = case[row.ruler.name], row.ruler.detail
    if any(case[name] != level for name, level in re.findall(r"(\w+) = (\w+)", detail)):
        return None
    if row.ruler.ticks[0].rank is None:
        text = "missing" if pd.isna(value) else value if isinstance(value, str) else f"{value:g}"
        ticks = sorted(row.ruler.ticks)
        return dict(zip((tick.text for tick in ticks), named(row).values(), strict=True)).get(text)
    values, places = between(row)
    return np.interp(value, values, places) if values[0] <= value <= values[-1] else None


def test_reading_points_off_it_gives_what_predict_gives(drawn):
    analysis, frame, rulers = drawn
    scale, *rows = rows_of(rulers)
    predictors, (totals, *outcomes) = rows[: len(rulers.points) - 1], rows[len(rulers.points) - 1 :]
    errors = []
    for _, case in analysis.model.predict(frame[:200]).iterrows():
        found = {
            row.ruler.name: at for row in predictors if (at := place_on(row, case)) is not None
        }
        if found.keys() != {row.ruler.name for row in predictors}:
            continue  # past the last round number of an axis
        total = np.interp(list(found.values()), *between(scale)[::-1]).sum()
        values, places = between(totals)
        place = np.polyval(np.polyfit(values, places, 1), total)
        at_least = case.filter(like="probability")[::-1].cumsum()[::-1].tolist()[-len(outcomes) :]
        for row, wanted in zip(outcomes, at_least, strict=True):
            percents, places = between(row)
            errors.append(np.interp(place, places, percents) / 100 - wanted)
    # Reading straight between the named ticks of a curved axis costs this much.
    assert len(errors) > 180 and np.abs(errors).max() < 0.025


def test_every_tick_is_exact(drawn):
    analysis = drawn[0]
    nomogram, rng = analysis.results.nomogram, np.random.default_rng(0)
    outcome = nomogram.outcomes[-1]
    line = np.polyfit(
        outcome.totals, np.log(outcome.probabilities / (1 - outcome.probabilities)), 1
    )
    cases, totals = [], []
    for _ in range(50):
        case, total = {}, 0.0
        for axis in rng.permutation(nomogram.axes):
            if axis.name not in case:
                tick = rng.integers(len(axis.values))
                case |= {axis.name: axis.values[tick], **axis.within}
                total += axis.points[tick]
        cases.append({name: None if own is None else str(own) for name, own in case.items()})
        totals.append(total)
    chances = analysis.model.predict(pd.DataFrame(cases)).filter(like="probability").iloc[:, -1]
    assert chances.tolist() == pytest.approx(1 / (1 + np.exp(-np.polyval(line, totals))))
    assert max(axis.points.max() for axis in nomogram.axes) == pytest.approx(100)
    assert min(axis.points.min() for axis in nomogram.axes) == 0


def test_no_labels_collide_and_every_level_is_named(drawn):
    rulers = drawn[2]
    for row in rows_of(rulers):
        for side in (row.marking.above, row.marking.below):
            edges = sorted(
                own.centre + text_width(own.text, LABEL_SIZE) * half
                for own in side
                for half in (-0.5, 0.5)
            )
            centres = sorted(own.centre for own in side)
            assert centres == pytest.approx([(a + b) / 2 for a, b in pairwise(edges)][::2])
            assert max(edges, default=0) <= PAGE_WIDTH
        if row.ruler.ticks[0].rank is None:
            assert len(named(row)) == len(row.ruler.ticks)
    assert rulers_height(rulers) < 600


def test_a_smooth_models_small_turns_are_levelled_within_the_error_that_is_stated():
    spec = {"outcome": "y", "predictors": ["a", "age", "dose", "known"]}
    analysis = analyze(spec | {"model": {"estimator": "smooth"}} | ONLY, table())
    nomogram, rng = analysis.results.nomogram, np.random.default_rng(0)
    assert 0 < nomogram.probability_error <= 0.05 and "levelled out" in text_of(analysis)
    for axis in nomogram.axes:
        assert (np.diff(axis.points) >= 0).all() or (np.diff(axis.points) <= 0).all()
    cases, totals = [], []
    for _ in range(500):
        ticks = {a.name: (a, rng.integers(len(a.values))) for a in rng.permutation(nomogram.axes)}
        cases.append({name: axis.values[k] for name, (axis, k) in ticks.items()})
        totals.append(sum(axis.points[k] for axis, k in ticks.values()))
    outcome = nomogram.outcomes[0]
    line = np.polyfit(logit(outcome.probabilities), outcome.totals, 1)
    exact = analysis.model.predict(pd.DataFrame(cases)).probability
    error = abs(np.polyval(line, logit(exact)) - totals).max()
    assert nomogram.points_error / 3 < error <= nomogram.points_error + 1e-6
    assert abs(expit((totals - line[1]) / line[0]) - exact).max() <= nomogram.probability_error


def test_without_one_paper_points_to_the_calculator(pango, tmp_path):
    spec = {"outcome": {"column": "grade", "kind": "nominal"}, "predictors": ["b"]}
    analyze(spec | ONLY, table(300)).save(tmp_path, ["pdf", "docx"])
    word = " ".join(own.text for own in docx.Document(tmp_path / "report.docx").paragraphs)
    pdf = pypdf.PdfReader(tmp_path / "report.pdf").pages[0].extract_text()
    assert "open the HTML" in word and "open the HTML" in pdf


def test_a_curve_has_an_axis_for_each_stretch_and_an_interaction_for_each_partner():
    axes = analyze({"outcome": "y"} | CASES["crossed"] | ONLY, table()).results.nomogram.axes
    assert [axis.within for axis in axes if axis.name == "b"] == [
        {"g": own} for own in ("north", "south", "west")
    ]
    falling, rising = (axis for axis in axes if axis.name == "a")
    assert falling.values[-1] == rising.values[0] == pytest.approx(0, abs=0.3)
    assert (np.diff(falling.points) < 0).all() and (np.diff(rising.points) > 0).all()


@pytest.mark.parametrize(
    ("keys", "why"),
    [
        ({"outcome": {"column": "grade", "kind": "nominal"}}, "unordered classes"),
        ({"predictors": [f"x{k}" for k in range(13)]}, "more axes than fit"),
        ({"predictors": ["town"]}, "levels of town are too many"),
        ({"predictors": [{"interaction": ["b", "job"]}]}, "interaction of b and job"),
        ({"predictors": ["b", "tell"], "model": {"estimator": "ml"}}, "no finite estimate"),
    ],
)
def test_one_sentence_says_why_there_is_none(keys, why):
    frame, rng = table(600), np.random.default_rng(0)
    frame = frame.assign(
        town=[f"town {k % 13}" for k in frame.index],
        tell=frame.y * (frame.index < 30),
        **{f"x{k}": rng.normal(size=600) for k in range(13)},
    )
    text = text_of(analyze({"outcome": "y", "predictors": ["b"]} | keys | ONLY, frame))
    assert re.search(f"There is no nomogram, since [^.]*{why}", text) and "Total points" not in text
