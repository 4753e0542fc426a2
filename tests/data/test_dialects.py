"""A table reads back the same however it was saved."""

import csv
import gzip
import io
import unicodedata

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from logitreport import InputError
from logitreport.data.formats import delimited
from logitreport.data.formats.source import read_job_table, read_table
from logitreport.model.preparation import prepare
from logitreport.spec.data_keys import ReadKeys
from logitreport.spec.load import load_job

WORDS = {
    "utf-8": ["서울 특별시", "São, Paulo", 'the "big"; one', "None"],
    "utf-8-sig": ["서울", "Zürich", "two words", "None"],
    "utf-16": ["서울", "Zürich", "a|b", "None"],
    "cp949": ["서울", "부산 해운대", "대구", "None"],
    "cp1252": ["Zürich", "São Paulo", "l’été", "None"],
}


def read(source, **keys):
    job = load_job({"outcome": "y", "missing": "impute", **keys})
    return prepare(job, lambda: read_job_table(job, source)).dataset


def as_frame(dataset):
    columns = {"y": dataset.rows.y}
    for name, variable in dataset.variables.items():
        values = dataset.rows.columns[name]
        columns[name] = values if variable.levels is None else np.array(variable.levels)[values]
    return pd.DataFrame(columns)


def random_table(rng, words, rows=40):
    frame = pd.DataFrame(
        {
            "y": rng.integers(2, size=rows) * 1.0,
            "place": rng.choice(words, rows),
            "pay": rng.normal(0, 40_000, rows).round(2),
            "visits": rng.integers(0, 3000, rows) * 1.0,
        }
    )
    frame.loc[rng.integers(rows, size=3), "pay"] = np.nan
    return frame


def typed_by_hand(frame, rng, encoding):
    def pick(*options):
        return options[rng.integers(len(options))]

    separator = pick(",", ";", "\t", "|")
    marks = pick(",.", ".,", " ,", "'.") if separator != "," else pick(",.", " .")
    grouping, gap, sign = pick("", ","), pick("", "NA", "#N/A", "."), pick("", "", "$")

    def number(value, places):
        text = f"{abs(value):{grouping}.{places}f}".translate(str.maketrans(",.", marks))
        return gap if np.isnan(value) else "-" * int(value < 0) + sign + text

    form, pad = "NFD" if encoding == "utf-8" and pick(0, 1) else "NFC", pick("", " ")
    rows = [
        [f"{y:.0f}", pad + unicodedata.normalize(form, place), number(pay, 2), number(visits, 0)]
        for y, place, pay, visits in frame.itertuples(index=False)
    ]
    rows[5] += [""] * pick(0, 2)
    above = pick([], [["Survey, second wave"], []], [["Made:", "2024-01-05"], ["By:", "office"]])
    below = pick([], [[""] * 4, []], [["", "Total", "1", "2"]], [[], ["Source: the survey"]])
    text = io.StringIO(newline="")
    quoting = pick(csv.QUOTE_MINIMAL, csv.QUOTE_ALL)
    writer = csv.writer(
        text, delimiter=separator, quoting=quoting, lineterminator=pick("\n", "\r\n", "\r")
    )
    writer.writerows(
        [
            *above,
            [pick("y", " Y"), *frame.columns[1:]],
            *rows[:9],
            *pick([], [[]]),
            *rows[9:],
            *below,
        ]
    )
    return text.getvalue().encode(encoding)


@pytest.mark.parametrize("seed", range(120))
def test_any_text_dialect(seed, tmp_path):
    rng = np.random.default_rng(seed)
    encoding = list(WORDS)[seed % 5]
    frame = random_table(rng, WORDS[encoding])
    content, zipped = typed_by_hand(frame, rng, encoding), seed % 7 == 0
    path = tmp_path / ("table.csv.gz" if zipped else "table.csv")
    path.write_bytes(gzip.compress(content) if zipped else content)
    pd.testing.assert_frame_equal(as_frame(read(path)), frame)


@pytest.mark.parametrize(
    ("suffix", "write"),
    [
        ("xlsx", lambda frame, path: frame.to_excel(path, index=False, startrow=2, startcol=1)),
        ("ods", lambda frame, path: frame.to_excel(path, index=False)),
        ("parquet", lambda frame, path: frame.set_axis(frame.index * 2 + 1).to_parquet(path)),
        ("dta", pyreadstat.write_dta),
        ("sav", pyreadstat.write_sav),
        ("xpt", pyreadstat.write_xport),
    ],
)
def test_other_formats(suffix, write, tmp_path):
    frame = random_table(np.random.default_rng(0), WORDS["utf-8-sig"])
    write(frame, tmp_path / f"table.{suffix}")
    pd.testing.assert_frame_equal(as_frame(read(tmp_path / f"table.{suffix}")), frame)


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "dta", "sav", "sas7bdat", "csv.gz"])
def test_a_damaged_file_is_refused_by_name(suffix, tmp_path):
    (tmp_path / f"table.{suffix}").write_bytes(b"y,x\n1,2\n" * 50)
    with pytest.raises(InputError, match=f"table.{suffix}"):
        read(tmp_path / f"table.{suffix}")


def test_labels_and_declared_missing_values_of_spss(tmp_path):
    frame = pd.DataFrame(
        {"y": [0, 1] * 6, "dose": [3, 1, 2, 9] * 3, "age": [*range(20, 53, 3), 99]}
    )
    pyreadstat.write_sav(
        frame,
        tmp_path / "table.sav",
        column_labels={"dose": "Daily dose"},
        variable_value_labels={"dose": {1: "low", 2: "high", 3: "extreme"}, "age": {99: "refused"}},
        missing_ranges={"dose": [9], "age": [99]},
    )
    dataset = read(tmp_path / "table.sav")
    assert dataset.variables["dose"].levels == ("low", "high", "extreme", "missing")
    assert dataset.variables["dose"].label == "Daily dose"
    assert np.isnan(dataset.rows.columns["age"][-1])


def test_several_candidate_sheets_need_a_choice(tmp_path):
    frame, path = random_table(np.random.default_rng(0), ["a", "b"]), tmp_path / "book.xlsx"
    with pd.ExcelWriter(path) as book:
        pd.DataFrame({"name": ["y", "pay"], "meaning": ["won", "wage"]}).to_excel(
            book, sheet_name="Notes"
        )
        frame.to_excel(book, sheet_name="2023", index=False)
        frame[:30].to_excel(book, sheet_name="2024", index=False)
    with pytest.raises(InputError, match=r"table: '2023', '2024'\. Choose one with data\.sheet"):
        read(path)
    assert read(path, data={"sheet": 2024}).account.rows_used == 30


def test_an_odd_row_or_letter_deep_in_a_large_file_loses_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "BLOCK_BYTES", 2000)
    frame = random_table(np.random.default_rng(0), ["a", "b"], rows=1500)
    frame.loc[1400, "place"] = "서울"
    lines = frame.to_csv(index=False).splitlines()
    lines[900] += ",,"
    lines.insert(300, "")
    (tmp_path / "table.csv").write_bytes("\n".join(lines).encode("cp949"))
    pd.testing.assert_frame_equal(as_frame(read(tmp_path / "table.csv")), frame)


def test_a_clean_file_never_takes_the_slow_reader(tmp_path, monkeypatch):
    monkeypatch.delattr(delimited, "_careful_batches")
    random_table(np.random.default_rng(0), WORDS["utf-8"], 900).to_csv(
        tmp_path / "t.csv", index=False
    )
    assert read(tmp_path / "t.csv").account.rows_used == 900


def test_a_thousands_point_far_down_the_file_follows_the_other_columns(tmp_path):
    rows = ["950;0,5;1", "800;1,5;0"] * 300 + ["1.200;0,5;0"]
    (tmp_path / "t.csv").write_text("\n".join(["pay;share;y", *rows]))
    assert read(tmp_path / "t.csv").rows.columns["pay"][-1] == 1200


def test_stray_quotation_marks_swallow_no_rows(tmp_path):
    rows = [f"{k}\t{chr(34) if k in (5, 25) else 'fine'}\t{k % 2}" for k in range(40)]
    (tmp_path / "t.tsv").write_text("\n".join(["x\tnote\ty", *rows]))
    with pytest.raises(InputError, match="lines 7 to 27"):
        read(tmp_path / "t.tsv")


def test_a_real_line_break_in_a_cell_and_a_last_row_called_sum_are_data(tmp_path):
    (tmp_path / "t.csv").write_text('who,x,y\nKim,3,0\n"Lee\nJr",2,1\nKim,5,1\nSum,1,0\n')
    assert read(tmp_path / "t.csv").rows.columns["x"].tolist() == [3, 2, 5, 1]


def test_a_labelled_column_answers_to_its_codes(tmp_path):
    frame = pd.DataFrame({"y": [0, 1, 1] * 8, "e": [1, 2, 3, 9] * 6})
    labels = {"e": {1: "low", 2: "mid", 3: "high", 9: "unsure"}, "y": {0: "alive", 1: "dead"}}
    pyreadstat.write_sav(frame, tmp_path / "t.sav", variable_value_labels=labels)
    keys = {"outcome": {"column": "y", "event": 1}, "missing": "drop"}
    dataset = read(
        tmp_path / "t.sav", **keys, variables={"e": {"missing_values": 9, "reference": 2}}
    )
    assert (dataset.variables["e"].levels, dataset.variables["e"].reference) == (
        ("low", "mid", "high"),
        "mid",
    )
    numeric = read(
        tmp_path / "t.sav", **keys, variables={"e": {"type": "numeric", "special_values": "unsure"}}
    )
    assert numeric.rows.columns["e"][:4].tolist() == [1, 2, 3, 9]
    assert numeric.variables["e"].special_names == ("9 (unsure)",)


def test_odd_dataframe_types():
    base = pd.Series([0.1, 0.7, 0.9] * 4)
    frame = pd.DataFrame(
        {
            "y": [0, 1] * 6,
            "narrow": base.astype("float32"),
            "sparse": base.astype("Sparse"),
            "cut": pd.cut(base, [0, 0.5, 1]),
            "lists": [[1]] * 12,
            "nothing": pd.Categorical([None] * 12),
            "blob": [b"\xff"] * 12,
        }
    )
    dataset = read(frame)
    assert dataset.rows.columns["narrow"][1] == dataset.rows.columns["sparse"][1] == 0.7
    assert dataset.variables["cut"].levels == ("(0.0, 0.5]", "(0.5, 1.0]")
    assert set(dataset.account.unused_columns) == {"lists", "nothing", "blob"}


def test_a_url_given_as_a_path_is_not_repeated():
    with pytest.raises(InputError, match="url_env") as refusal:
        read("postgresql://me:hunter2@localhost/db")
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize("separator", [" ", "\t", ","])
def test_the_row_names_of_write_table_shift_no_column(tmp_path, separator):
    rows = [[f'"{n + 1}"', str(n * n % 7 / 2), '"a b"' if n % 3 else '"c"', str(n % 2)]
            for n in range(30)]  # fmt: skip
    lines = [separator.join(row) for row in [['"x"', '"g"', '"y"'], *rows]]
    (tmp_path / "t.txt").write_text("\n".join(lines))
    dataset = read(tmp_path / "t.txt")
    assert dataset.rows.columns["x"][:4].tolist() == [0, 0.5, 2, 1]
    assert dataset.variables["g"].levels == ("a b", "c")
    assert list(dataset.account.unused_columns.values()) == ["row_number"]


def test_a_cell_merged_down_a_column_fills_its_rows(tmp_path):
    frame = pd.DataFrame({"ward": np.repeat(["east", "west"], 12), "bed": list("abc") * 8,
                          "y": [0, 1] * 12})  # fmt: skip
    frame.set_index(["ward", "bed"]).to_excel(tmp_path / "t.xlsx", merge_cells=True)
    assert pd.read_excel(tmp_path / "t.xlsx", engine="calamine").ward.count() == 2
    assert read(tmp_path / "t.xlsx").rows.columns["ward"].tolist() == [0] * 12 + [1] * 12


def test_a_long_file_is_repacked_whole(tmp_path, monkeypatch):
    rows = [f"{k % 2},{k / 7},{'' if k % 5 else '서울'}" for k in range(3000)]
    (path := tmp_path / "long.csv").write_text("\n".join(["y,a,b", *rows]), "utf-8")
    whole = read_table(path, ReadKeys(), ["y"])
    monkeypatch.setattr("logitreport.data.formats.delimited.BLOCK_BYTES", 4096)
    monkeypatch.setattr("logitreport.data.table.PACKED_BYTES", 4096)
    packed = read_table(path, ReadKeys(), ["y"])
    assert packed.columns["a"].num_chunks > 2
    assert packed.columns == whole.columns
