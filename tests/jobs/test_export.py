"""Each export, run by its own engine, against `predict`."""

import io
import json
import math
import re
import sqlite3
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import psycopg
import pytest
import sqlglot
from support import command, mroz, simulated

from logitreport import InputError, Model, analyze, load_model
from logitreport.model.export.dialects import NUMBER_IN, Dialect
from logitreport.model.terms.kinds import CLASSES

FORMAT_1 = Path(__file__).parent / "format-1" / "model.json"
ODD_NAME = 'it\'s "b" */ 100%s\\'
ODD_LEVEL = '=O\'Neil  "*"; --\\\nFILTER(x)'
EVERY_KIND = [
    {"square": "a"},
    {"spline": ODD_NAME, "knots": 5},
    {"log": "dose"},
    {"bins": "age", "cuts": [30, 50, 90]},
    {"interaction": ["a", "g"]},
    "flag",
    "owner",
    "지역",
]
PLAIN = ["a", ODD_NAME, "dose", "age", "g", "flag", "owner"]
CODES = {"age": {"special_values": [998, 999]}, "dose": {"missing_values": [-1, "none"]}}
GRADES = ["low", "it's mid", "high", "top"]
USUAL = {
    "a": 0.4, ODD_NAME: -1.1, "dose": 2.5, "age": 50, "g": "west", "flag": 1, "owner": "yes",
    "지역": 2, "known": 0.2, "risk": 0.3, "branch": "O'Hare",
}  # fmt: skip
TRIED = {
    "a": [None, -2, 5, 50, 1e200],
    ODD_NAME: [None, 0, 2.9],
    "dose": [None, 0, -1, -2, 1e-5, 0.01, 99, 999, 1e5],
    "age": [None, -9, -10, 29, 30, 88, 95, 150, 998, 999],
    "g": [None, "", "NA", "north", " north ", "North", "w*", "east", "missing", ODD_LEVEL],
    "flag": [None, 0, 2],
    "owner": [None, "no", "YES", "N", "true", "0", "maybe"],
    "지역": [None, 1, 3, 4],
    "known": [None, 5000, -5000],
    "risk": [None, 0, 1, 1e-9, 0.999, 1.5],
    "branch": [None, "other"],
}


def table(rows=500):
    rng, frame = np.random.default_rng(2), simulated(1, rows)
    return frame.assign(
        g=frame.g.replace("south", ODD_LEVEL),
        dose=rng.lognormal(size=rows).round(3),
        age=rng.integers(18, 81, rows),
        flag=rng.integers(0, 2, rows),
        owner=rng.choice(["yes", "no"], rows),
        지역=rng.integers(1, 4, rows),
        known=rng.normal(0, 0.3, rows),
        risk=(1 / (1 + np.exp(-frame.a))).round(4),
        branch=rng.choice(["O'Hare", "other"], rows),
        grade=np.array(GRADES)[
            np.digitize(frame.a - frame.b + rng.logistic(size=rows), [-1, 0.5, 2])
        ],
    ).rename(columns={"b": ODD_NAME})


def with_gaps(frame):
    turn = np.arange(len(frame))
    return frame.assign(
        a=frame.a.mask(turn % 9 == 0),
        g=frame.g.mask(turn % 11 == 0),
        age=frame.age.mask(turn % 13 == 0, 999),
        dose=frame.dose.mask(turn % 17 == 0, -1),
    )


def varied(usual, tried, complete=()):
    """Some whole rows, and the usual one with each value that is to be tried."""
    rows = [*complete, *(usual | {name: own} for name in tried for own in tried[name])]
    return pd.DataFrame([usual, *rows])[list(usual)]


@dataclass
class Case:
    model: Model
    rows: pd.DataFrame


def analysed(frame, variables=None, **keys):
    spec = {"outcome": "y", "predictors": EVERY_KIND, "validation": {"folds": 2}}
    rules = {"지역": {"type": "categorical"}} if "predictors" not in keys else {}
    spec |= {"variables": rules | (variables or {}), "output": {"sections": ["summary"]}} | keys
    return analyze({key: own for key, own in spec.items() if own is not None}, frame)


def wide_case():
    """More terms, levels and checks than one formula or one run of a sum can hold."""
    rng, rows = np.random.default_rng(0), 1500
    frame = pd.DataFrame(rng.normal(size=(rows, 62)).round(3)).add_prefix("a long name " * 5)
    frame = frame.assign(shop=rng.integers(100, 170, rows), y=rng.integers(0, 2, rows))
    keys = {"predictors": [*frame.columns[:-1]], "model": {"estimator": "ml", "intervals": "wald"}}
    model = analysed(frame, {"shop": {"type": "categorical"}}, **keys).model
    tried = {frame.columns[61]: [None, 99], "shop": [100, 169, 170]}
    return Case(model, varied(frame.drop(columns="y").iloc[0].to_dict(), tried))


def all_cases():
    whole, gaps = table(), with_gaps(table())
    rows = varied(USUAL, TRIED, gaps.head(12).to_dict("records"))
    levels = {"grade": {"levels": GRADES}}
    recodes = {
        "g": {"recode": {"east": "west"}, "missing_values": ["w*"]},
        "age": {"recode": {"old": 80, 150: 75, -10: -9}, "missing_values": [-9]},
        "a": {"score_range": {"max": 60}},
        "지역": {"type": "categorical", "recode": {4: 1}},
    }
    bent = gaps.assign(y=gaps.y ^ ((gaps[ODD_NAME] > 0) & (gaps.flag == 1)))
    analyses = {
        "offset": analysed(whole, offset="known"),
        "firth_and_rate": analysed(
            whole, model={"estimator": "firth"}, outcome={"column": "y", "population_rate": 0.02}
        ),
        "impute": analysed(gaps, CODES, missing="impute"),
        "recode": analysed(
            gaps.replace({"dose": {-1: 1}, "age": {999: -9}}), recodes, missing="impute"
        ),
        "multiple": analysed(gaps, CODES, missing="multiple"),
        "ordinal": analysed(
            whole, levels, outcome={"column": "grade", "kind": "ordinal"}, offset="known"
        ),
        "nominal": analysed(
            whole,
            levels | {"a": {"score_range": {"max": 60}}},
            outcome={"column": "grade", "kind": "nominal"},
        ),
        "smooth": analysed(bent, CODES, predictors=PLAIN, model={"estimator": "smooth"}),
        "scorecard": analysed(
            gaps, CODES, predictors=[{"woe": name} for name in PLAIN], scorecard={"points": 600}
        ),
        "logit": analyze({"outcome": "y", "given": {"score": "risk"}}, whole),
        "segment": analysed(whole, predictors=["a", "g"], by="branch").analyses["O'Hare"],
        "numbered_segment": analysed(whole, predictors=["a"], by="지역").analyses["2"],
        "crossed_levels": analysed(whole, predictors=[{"interaction": ["g", "owner", "a"]}]),
    }
    cases = {name: Case(own.model, rows) for name, own in analyses.items()}
    impute = cases["impute"].model
    declared = replace(
        impute,
        declared_missing={"a": ((4.0, math.inf),), "g": ((9.0, 9.0),)},
        value_labels={"g": {"1": "north", "2": "west"}},
    )
    cases["declared"] = Case(declared, varied(USUAL | {"g": 1}, {"a": [3, 5], "g": [2, 3, 9]}))
    # The same values, as other programs store them.
    typed = varied(USUAL | {"flag": True, "owner": True}, {"flag": [False], "owner": [False]})
    cases["booleans"] = Case(impute, typed)
    cases["floats"] = Case(
        impute, varied(USUAL, {"owner": [0], "지역": [2.5]}).assign(owner=[1.0, 0, 2])
    )
    words = {
        "a": ["abc", "1.2.3", " 1.5 ", "", "NA", "inf"],
        "age": ["old", "150"],
        "flag": ["TRUE"],
    }
    cases["text"] = Case(cases["recode"].model, varied(USUAL, words).astype(str))
    usual = mroz().iloc[0].to_dict()
    tried = {"age": [None, 0, 1e6], "wc": ["yes", "?"], "k618": [1, 3], "inc": [None, 60]}
    cases["format_1"] = Case(load_model(FORMAT_1), varied(usual, tried))
    return cases | {"wide": wide_case()}


NAMES = [
    "offset", "firth_and_rate", "impute", "recode", "multiple", "ordinal", "nominal", "smooth",
    "scorecard", "logit", "segment", "numbered_segment", "crossed_levels", "declared", "booleans",
    "floats", "text", "format_1", "wide",
]  # fmt: skip


@pytest.fixture(scope="module")
def cases():
    found = all_cases()
    assert list(found) == NAMES
    return found


def records(frame):
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


def assert_like_predict(case, got):
    want = case.model.predict(case.rows)
    refused = want.problem.notna()
    if case.model.filler:
        refused |= case.rows.a.isna() | case.rows.dose.isin([-1, np.nan])
        refused |= case.rows.g.isna() | case.rows.g.isin(["", "NA"])
    got = pd.DataFrame(got)
    differs = got.problem.notna() != refused
    assert not differs.any(), want.assign(got=got.problem)[differs].to_string()
    assert not refused.all()
    for name in want.columns[len(case.rows.columns) : -2]:
        np.testing.assert_allclose(got[name].astype(float), want[name].mask(refused), atol=1e-11)


def in_python(model):
    module = {}
    exec(model.export("python"), module)
    return module


def in_database(connection, mark, case, name, **options):
    """Each column is stored in the type that a database's owner would give it."""
    rows = case.rows.assign(place=range(len(case.rows)))
    whole = [n for n in rows if rows[n].dtype.kind == "f" and n in ("age", "flag", "k5", "k618")]
    rows = rows.astype(dict.fromkeys(whole, "Int64"))
    kinds = {"f": "DOUBLE PRECISION", "i": "INTEGER", "b": "BOOLEAN"}
    quoted = Dialect("postgres").identifier
    columns = ", ".join(f"{quoted(n)} {kinds.get(rows[n].dtype.kind, 'TEXT')}" for n in rows)
    connection.execute(f"CREATE TEMP TABLE {name} ({columns})")
    insert = f"INSERT INTO {name} VALUES ({', '.join([mark] * rows.shape[1])})"
    connection.cursor().executemany(insert, [list(row.values()) for row in records(rows)])
    found = connection.execute(case.model.export("sql", **options))
    names = [column[0] for column in found.description]
    return pd.DataFrame(found.fetchall(), columns=names).sort_values("place")


def test_the_cases_have_every_kind_of_term(cases):
    assert {term.kind for own in cases.values() for term in own.model.encoding.terms} == {*CLASSES}


@pytest.mark.parametrize("name", NAMES)
def test_python(cases, name):
    case, module = cases[name], in_python(cases[name].model)
    found = [module["predict"](row) for row in records(case.rows)]
    assert_like_predict(case, found)
    classes = case.model.outcome.classes
    for row, own in zip(records(case.rows), found, strict=True):
        chances = classes and {k: own[f"probability_{k}"] for k in classes.names}
        assert module["probability"](row) == (
            None if own["problem"] else chances or own["probability"]
        )


@pytest.mark.parametrize("name", NAMES)
def test_sqlite(cases, name):
    options = {"table": "temp.it's new", "dialect": "sqlite"}
    found = in_database(sqlite3.connect(":memory:"), "?", cases[name], '"it\'s new"', **options)
    assert_like_predict(cases[name], found)


@pytest.mark.parametrize("name", NAMES)
def test_postgresql(cases, name, postgres_url):
    with psycopg.connect(postgres_url.replace("+psycopg", "")) as connection:
        options = {"table": "pg_temp.Order", "keep": ["place"]}
        found = in_database(connection, "%s", cases[name], '"order"', **options)
    assert not [column for column in found if column.startswith("lr_")]
    assert_like_predict(cases[name], found)


def filled_in(case):
    book = openpyxl.load_workbook(io.BytesIO(case.model.export("xlsx")))
    sheet = book["Score"]
    assert sheet.max_row > len(case.rows) + 1
    for cell in sheet[2]:  # Excel's limits, which LibreOffice doesn't share
        formula = re.sub(r'"[^"]*"', "", cell.value or "")
        assert len(cell.value or "") < 8192
        assert np.cumsum([0, *((c == "(") - (c == ")") for c in formula)]).max() < 64
    for heading in sheet[1]:
        for row, values in enumerate(records(case.rows) if heading.value in case.rows else (), 2):
            cell = sheet.cell(row, heading.column, values[heading.value])
            cell.data_type = "s" if isinstance(cell.value, str) else cell.data_type
    return book


def test_workbooks(cases, libreoffice, tmp_path, monkeypatch):
    for name, case in cases.items():
        monkeypatch.setattr("logitreport.model.export.workbook.MOST_ROWS", len(case.rows) + 1)
        filled_in(case).save(tmp_path / f"{name}.xlsx")
    profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
    convert = [libreoffice, profile, "--headless", "--convert-to", "xlsx", "--outdir", "done"]
    files = [f"{name}.xlsx" for name in cases]
    subprocess.run([*convert, *files], cwd=tmp_path, check=True, capture_output=True, timeout=300)
    for name, case in cases.items():
        book = openpyxl.load_workbook(tmp_path / "done" / f"{name}.xlsx", data_only=True)
        assert not [cell for row in book["Score"] for cell in row if cell.data_type == "e"], name
        headings, *rows, unused = (
            [v if v != "" else None for v in r] for r in book["Score"].values
        )
        assert set(unused) == {None}
        found = pd.DataFrame(rows, columns=headings)
        # A row with nothing in it counts as unused, so it states no problem.
        used = found[[name for name in headings if name in case.rows]].notna().any(axis=1)
        assert_like_predict(Case(case.model, case.rows[used]), found[used])


@pytest.mark.parametrize("dialect", NUMBER_IN)
def test_every_dialect_is_one_select_in_which_text_stays_text(cases, dialect):
    query = cases["segment"].model.export("sql", table="a.b; DROP TABLE c", dialect=dialect)
    (tree,) = sqlglot.parse(query, dialect)
    assert isinstance(tree, sqlglot.exp.Select)
    assert ODD_LEVEL in {own.name for own in tree.find_all(sqlglot.exp.Literal)}
    assert "b; DROP TABLE c" in {own.name for own in tree.find_all(sqlglot.exp.Table)}


def test_a_column_that_is_lacking_is_an_error_unless_it_is_the_segment(cases):
    model, database = cases["segment"].model, sqlite3.connect(":memory:")
    database.execute("CREATE TABLE t (a, branch)")
    with pytest.raises(sqlite3.OperationalError, match="no such column"):
        database.execute(model.export("sql", table="t", dialect="sqlite"))
    probability = in_python(model)["probability"]
    assert probability({"a": 0, "g": "west"}) is not None
    with pytest.raises(KeyError):
        probability({"a": 0})


def test_an_export_says_that_it_fills_no_blanks_by_multiple_imputation(cases):
    assert "complete rows only" in cases["multiple"].model.export("python")
    assert "complete rows only" not in cases["impute"].model.export("python")


@pytest.mark.parametrize(
    ("to", "options", "said"),
    [
        ("java", {}, "Choose from"),
        ("sql", {}, "--table"),
        ("sql", {"table": ""}, "not a table's name"),
        ("sql", {"table": "a..b"}, "not a table's name"),
        ("sql", {"table": '"open'}, "not a table's name"),
        ("sql", {"table": "t", "dialect": "sqlight"}, "Did you mean 'sqlite'"),
        ("sql", {"table": "t", "keep": ["Problem"]}, "two columns"),
        ("xlsx", {"table": "t"}, "are for SQL"),
    ],
)
def test_wrong_options(to, options, said):
    with pytest.raises(InputError, match=said):
        load_model(FORMAT_1).export(to, **options)


def test_the_command_writes_a_module_that_stands_alone_and_replaces_only_its_own(tmp_path):
    out, row = tmp_path / "new" / "model.py", mroz().iloc[:1]
    assert command("export", FORMAT_1, "--to", "python", "--out", out).returncode == 0
    script = f"import model; print(model.probability({json.dumps(records(row)[0])}))"
    printed = subprocess.check_output([sys.executable, "-S", "-c", script], cwd=out.parent)
    assert float(printed) == pytest.approx(load_model(FORMAT_1).predict(row).probability[0])
    out.write_text("edited")
    for to, said in (("python", "has been edited"), ("xlsx", "end the name with .xlsx")):
        done = command("export", FORMAT_1, "--to", to, "--out", out)
        assert (done.returncode, said in done.stderr, out.read_text()) == (2, True, "edited")
