"""The calculator, typed into in a real browser, against `predict` and `scenarios`."""

import json
import os
import re
import subprocess
from dataclasses import dataclass, field
from html import escape, unescape

import docx
import numpy as np
import openpyxl
import pandas as pd
import pypdf
import pytest
from bs4 import BeautifulSoup
from support import EXAMPLES, simulated

from logitreport import InputError, analyze
from logitreport.document.language import TEMPLATES
from logitreport.model.expression import interpolate, value_of
from logitreport.model.terms.kinds import CLASSES
from logitreport.plain import to_plain

HOSTILE = "</script><script>document.title = 'broken'</script><!--"
EVERY_KIND = [
    {"square": "a"},
    {"spline": "b", "knots": 5},
    {"log": "dose"},
    {"bins": "age", "cuts": [30, 50, 90]},
    {"interaction": ["a", "g"]},
    "flag",
]


def table(rows=700):
    rng, frame = np.random.default_rng(2), simulated(1, rows)
    return frame.assign(
        g=frame.g.replace("south", HOSTILE),
        dose=rng.lognormal(size=rows).round(3),
        age=rng.integers(18, 81, rows),
        flag=rng.integers(0, 2, rows),
        known=rng.normal(0, 0.3, rows),
        grade=np.array(["low", "mid", "high", "top"])[
            np.digitize(frame.a - frame.b + rng.logistic(size=rows), [-1, 0.5, 2])
        ],
    )


def with_gaps(frame):
    turn = np.arange(len(frame))
    return frame.assign(
        a=frame.a.mask(turn % 9 == 0),
        g=frame.g.mask(turn % 11 == 0),
        age=frame.age.mask(turn % 13 == 0, 999),
        dose=frame.dose.mask(turn % 17 == 0, -1),
    )


USUAL = {"a": 0.4, "b": -1.1, "dose": 2.5, "age": 50, "g": "west", "flag": 1, "known": 0.2}
SOUND = [{}, {"a": -2, "b": 2.9, "dose": 0.2, "age": 29, "g": HOSTILE, "flag": 0}, {"age": 85}]
DOUBTFUL = [
    *({"dose": dose} for dose in (0, -1, -2, 1e-5, 1e-2, 99, 999, 1000, 1e5)),
    *({"age": age} for age in (None, -9, -10, 88, 95, 150, 998, 999)),
    *({"a": a} for a in (None, 5, 50, "1.2.3", "0x1")),
    {"g": None},
    {"a": None, "g": None},
    {"b": None},
    {"known": None},
]
CODES = {"age": {"special_values": [998, 999]}, "dose": {"missing_values": [-1]}}
GRADES = {"grade": {"levels": ["low", "mid", "high", "top"]}}
ORDINAL, NOMINAL = ({"column": "grade", "kind": kind} for kind in ("ordinal", "nominal"))


@dataclass
class Case:
    keys: dict
    frame: pd.DataFrame = field(default_factory=table)


CASES = {
    "every_kind": Case({"variables": {"a": {"label": HOSTILE}}}),
    "firth": Case({"model": {"estimator": "firth", "level": 0.9}}),
    "offset": Case({"offset": "known"}),
    "population_rate": Case({"outcome": {"column": "y", "population_rate": 0.02}}),
    "clustered": Case({"cluster": "site"}, table().assign(site=np.arange(700) % 40)),
    "score_range": Case({"variables": {"dose": {"score_range": {"max": 500}}}}),
    "impute": Case({"missing": "impute", "variables": CODES}, with_gaps(table())),
    "multiple": Case({"missing": "multiple", "variables": CODES}, with_gaps(table())),
    "ordinal": Case({"outcome": ORDINAL, "variables": GRADES, "offset": "known"}),
    "smooth": Case(
        {"model": {"estimator": "smooth"}, "predictors": [*USUAL][:-1], "variables": CODES},
        with_gaps(table()).assign(y=lambda own: own.y ^ ((own.b > 0) & (own.flag == 1))),
    ),
    "scorecard": Case(
        {"scorecard": {}, "predictors": [*USUAL][:-1], "variables": CODES}, with_gaps(table())
    ),
    "nominal": Case({"outcome": NOMINAL, "variables": GRADES, "language": "ko"}),
}

TYPE_IN = """
const answers = {};
for (const frame of document.querySelectorAll("iframe")) {
  const page = frame.contentDocument, all = selector => [...page.querySelectorAll(selector)];
  const shown = selector => all(selector).filter(own => own.checkVisibility());
  const controls = all(".field :is(input, select)");
  const rows = TYPED[frame.name].map(values => {
    controls.forEach((control, k) => {
      if (control.options) {
        const texts = [...control.options].map(own => own.value ? own.text : "");
        control.selectedIndex = texts.indexOf(values[k]);
      } else control.value = values[k];
      control.dispatchEvent(new Event("input", {bubbles: true}));
    });
    const numbers = within => [...within.querySelectorAll("data")].filter(own => own.value);
    return {
      chances: shown(".chance").map(line => numbers(line).map(own => +own.value)),
      bars: shown(".drivers li").map(own => [own.firstChild.innerText, +numbers(own)[0].value]),
      status: page.querySelector("[aria-live]").innerText,
      invalid: all("[aria-invalid=true]").map(own => own.labels[0].textContent),
    };
  });
  const root = page.documentElement;
  answers[frame.name] = {
    rows, title: page.title, overflows: root.scrollWidth > root.clientWidth,
    apology: shown("#calculator-off").length, form: shown("#calculator").length,
  };
}
answers.interpolated = POINTS.map(x => evaluate(TREE, new Map([["x", x]])));
document.body.textContent = JSON.stringify(answers);
"""
TABLE, POINTS = ([-1.0, 0.5, 4.0], [2.0, -1.0, 0.25]), [-3, -1, 0, 0.5, 2, 4, 9]


def analysis_of(case, rows):
    spec = {"outcome": "y", "predictors": EVERY_KIND, "output": {"sections": ["calculator"]}}
    spec |= case.keys
    used = [name for name in USUAL if name != "known" or "offset" in spec]
    scenarios = [{name: row[name] for name in used} for row in rows]
    return analyze(spec | {"scenarios": scenarios}, case.frame)


def typed(changes):
    return [USUAL | own for own in changes]


@pytest.fixture(scope="module")
def analyses():
    found = {name: analysis_of(case, typed(SOUND)) for name, case in CASES.items()}
    frame, rng = table(2500), np.random.default_rng(0)
    many = frame.assign(g=["west", *(f"level {k}" for k in rng.integers(0, 305, 2499))])
    for name, predictors, own, keys in [
        ("wide", ["a", "g"], many, {"estimator": "ml", "intervals": "wald"}),
        (
            "separated",
            ["a", "g"],
            frame.assign(y=frame.y * (frame.g != "north")),
            {"estimator": "ml"},
        ),
        (
            "empty_cell",
            [{"interaction": ["g", "flag"]}],
            frame.query("g != 'west' or flag == 0"),
            {},
        ),
    ]:
        spec = {"outcome": "y", "predictors": predictors, "model": keys, "validation": {"folds": 2}}
        found[name] = analyze(spec | {"output": {"sections": ["calculator"]}}, own)
    return found


@pytest.fixture(scope="module")
def seen(analyses, chromium, tmp_path_factory):
    """What each report shows for each row, on a phone's width."""
    folder, frames, values = tmp_path_factory.mktemp("calculator"), [], {}
    pages = {name: (own, own.to_html()) for name, own in analyses.items()}
    own, html = pages["every_kind"]
    pages["altered"] = own, html.replace("const MOST_BARS = 10", "const MOST_BARS = 11")
    for name, (analysis, html) in pages.items():
        frames.append(f'<iframe name="{name}" width="360" srcdoc="{escape(html)}"></iframe>')
        names = [entry.name for entry in analysis.results.calculator.entries]
        rows = [] if name == "altered" else typed(SOUND + DOUBTFUL)
        values[name] = [["" if row[n] is None else str(row[n]) for n in names] for row in rows]
    given = {
        "TYPED": values,
        "POINTS": POINTS,
        "TREE": to_plain(interpolate(value_of("x"), *TABLE)),
    }
    constants = "".join(f"const {name} = {json.dumps(own)};" for name, own in given.items())
    evaluator = (TEMPLATES / "scripts" / "expression.js").read_text("utf-8")
    (folder / "type.js").write_text(f"{evaluator}{constants}onload = () => {{{TYPE_IN}}}", "utf-8")
    page = f'<meta charset="utf-8">{"".join(frames)}<script src="type.js"></script>'
    (folder / "page.html").write_text(page, "utf-8")
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
             "--disable-background-networking", "--disable-component-update"]  # fmt: skip
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    flags += [f"--user-data-dir={folder}/profile", "--lang=en-US", "--dump-dom"]
    shown = subprocess.run(
        [chromium, *flags, (folder / "page.html").as_uri()],
        capture_output=True,
        encoding="utf-8",
        timeout=180,
    )
    return json.loads(unescape(re.search(r"<body>(.*?)</body>", shown.stdout, re.S)[1]))


def row_of(seen, name, changes):
    return seen[name]["rows"][(SOUND + DOUBTFUL).index(changes)]


def test_the_cases_have_every_kind_of_term(analyses):
    kinds = {term.kind for own in analyses.values() for term in own.model.encoding.terms}
    assert {*CLASSES} - kinds == {"logit"}  # only a validation has it, and that has no calculator


@pytest.mark.parametrize("name", [*CASES, "wide", "separated", "empty_cell"])
def test_typed_values_give_what_predict_gives_and_nothing_where_it_refuses(analyses, seen, name):
    rows = pd.DataFrame(typed(SOUND + DOUBTFUL), dtype=object).map(
        lambda v: None if v is None else str(v)
    )
    predicted = analyses[name].model.predict(rows)
    assert 0 < predicted.problem.isna().sum() < len(rows)
    for (_, row), shown in zip(predicted.iterrows(), seen[name]["rows"], strict=True):
        wanted = row.filter(like="probability").dropna().tolist()
        assert [own[0] for own in shown["chances"]] == pytest.approx(wanted, rel=1e-8), dict(row)
        assert (
            bool(wanted)
            == bool(shown["bars"])
            == ("%" in shown["status"])
            != bool(shown["invalid"])
        )


@pytest.mark.parametrize("name", CASES)
def test_intervals_are_those_of_scenarios(analyses, seen, name):
    results = analyses[name].results
    each_class = [own.scenarios for own in results.classes.values()] or [results.scenarios]
    wanted = [
        [(own.probability, own.low, own.high) for own in row]
        for row in zip(*each_class, strict=True)
    ]
    shown = [row["chances"] for row in seen[name]["rows"][: len(SOUND)]]
    assert np.array(shown) == pytest.approx(np.array(wanted), rel=1e-8)


@pytest.mark.parametrize("name", ["every_kind", "offset", "impute"])
def test_bars_add_up_to_the_distance_from_the_mean_log_odds_largest_first(analyses, seen, name):
    def logit(p):
        return np.log(p / (1 - p))

    mean = logit(analyses[name].model.predict(CASES[name].frame).probability).mean()
    for row in seen[name]["rows"][: len(SOUND)]:
        sizes = [size for _, size in row["bars"]]
        assert sizes == sorted(sizes, key=abs, reverse=True)
        assert sum(sizes) == pytest.approx(logit(row["chances"][0][0]) - mean)


def test_the_reader_is_told_what_is_wrong_or_doubtful(seen):
    assert "beyond the training range of: age" in row_of(seen, "firth", {"age": 85})["status"]
    assert "training" not in row_of(seen, "impute", {"age": 999})["status"]
    assert row_of(seen, "firth", {"dose": 0})["status"].endswith("can be given. Check: dose")
    assert "Blanks are estimated" in row_of(seen, "multiple", {"a": None})["status"]
    assert "say nothing about this combination" in row_of(seen, "empty_cell", {})["status"]
    assert [len(row["chances"][0]) for row in seen["empty_cell"]["rows"][:2]] == [1, 3]


@pytest.mark.parametrize(("name", "why"), [("wide", "too many coef"), ("separated", "no standard")])
def test_where_there_is_no_interval_the_page_says_why(analyses, seen, name, why):
    assert len(row_of(seen, name, {})["chances"][0]) == 1
    assert "CI" not in row_of(seen, name, {})["status"]
    assert why in analyses[name].to_html()


def test_users_text_stays_text_and_fits_a_phone(seen):
    assert seen["every_kind"]["title"] == "Logistic regression of y"
    assert f"{HOSTILE} × g" in dict(row_of(seen, "every_kind", {})["bars"])
    assert [name for name in CASES if seen[name]["overflows"]] == []


def test_only_our_own_script_runs_and_without_it_there_is_a_sentence(seen):
    shown = {name: (seen[name]["form"], seen[name]["apology"]) for name in ("firth", "altered")}
    assert shown == {"firth": (1, 0), "altered": (0, 1)}


def test_interpolation_is_numpys(seen):
    assert seen["interpolated"] == pytest.approx(np.interp(POINTS, *TABLE))


def test_the_page_does_not_grow_with_the_rows():
    def size(rows):
        analysis = analyze({"outcome": "y"}, simulated(0, rows))
        return len(
            BeautifulSoup(analysis.to_html(), "lxml").select_one("#calculator script").string
        )

    assert size(4000) == pytest.approx(size(200), rel=0.1)


def test_other_formats_have_the_nomogram_and_no_calculator(pango, tmp_path):
    analysis = analyze({"outcome": "y", "output": {"sections": ["calculator"]}}, simulated(0))
    analysis.save(tmp_path, ["pdf", "docx", "xlsx"])
    pdf = pypdf.PdfReader(tmp_path / "report.pdf").pages[0].extract_text()
    word = " ".join(own.text for own in docx.Document(tmp_path / "report.docx").paragraphs)
    book = openpyxl.load_workbook(tmp_path / "report.xlsx")
    assert "Total points" in pdf and "Nomogram for" in word
    assert not re.search(
        "alculator|Enter a|Training:|Check", f"{pdf}{word}{[[*own.values] for own in book]}"
    )


def test_exposure_reports_have_it_only_on_request_and_matched_ones_never():
    spec, asked = {"outcome": "y", "exposure": "a"}, {"output": {"sections": ["calculator"]}}
    assert (
        "script"
        not in BeautifulSoup(analyze(spec, simulated(0)).to_html(), "lxml").select_one(
            "meta[http-equiv]"
        )["content"]
    )
    assert "<script" in analyze(spec | asked, simulated(0)).to_html()
    assert "Using the model" not in analyze(EXAMPLES / "matched.yaml").to_html()
    pairs = simulated(0).assign(y=np.arange(400) % 2, pair=np.arange(400) // 2)
    with pytest.raises(InputError, match="calculator needs probabilities"):
        analyze({"outcome": "y", "matched": "pair"} | asked, pairs)
