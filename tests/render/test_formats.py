"""Each format of a report whose names and levels are as awkward as users make them."""

import io
import json
import os
import re
import subprocess
from html import escape, unescape

import docx
import numpy as np
import openpyxl
import pypdf
import pytest
from bs4 import BeautifulSoup
from fontTools.pens.areaPen import AreaPen
from fontTools.ttLib import TTFont
from PIL import Image
from support import simulated

from logitreport import analyze
from logitreport.render import fonts

SCRIPT = "<script>alert(1)</script>"
LONG = "Average_monthly_household_expenditure_before_taxes_and_transfers_in_the_second_wave"


@pytest.fixture(scope="module")
def analysis():
    rng = np.random.default_rng(0)
    frame = simulated(0, 2500).rename(columns={"a": LONG, "b": "_cost in $ or $$ {{ 7*7 }}"})
    frame["g"] = frame.g.map({"north": "=A1", "south": SCRIPT, "west": "서울 100%s"})
    frame["county"] = rng.choice([f"The county called number {k}" for k in range(50)], 2500)
    frame["flag"] = rng.integers(0, 2, 2500)
    frame["secret_id"] = [f"ZQ{k:05}" for k in range(2500)]
    spec = {
        "title": f"R&D {SCRIPT}",
        "outcome": "y",
        "selection": {
            "methods": ["best_subset_bic", "forward_aic", "lasso"],
            "use": "forward_aic",
            "keep": "county",
        },
        "compare": {"<i>small</i>": ["g"]},
        "rebalancing": {"methods": ["weights", "oversample", "undersample", "smote", "rose"]},
        "validation": {"test": 0.2, "validation": 0.2, "folds": 3},
        "effects": [{"x": LONG, "color": "g"}, {"x": "g", "y": LONG}],
        "subgroups": ["g"],
        "output": {"paper": "Letter", "primer": True},
    }
    return analyze(spec, frame)


def test_html_shows_users_text_as_text_and_fetches_nothing(analysis):
    html = analysis.to_html()
    page = BeautifulSoup(html, "lxml")
    assert not page.find_all(["i", "link"])
    assert [own.parent.get("id") for own in page.find_all("script")] == ["calculator", None]
    assert page.h1.get_text() == f"R&D {SCRIPT}"
    assert any("$ or $$ {{ 7*7 }}" in text.get_text() for text in page.select("svg text"))
    assert not re.search(r'(src|href)="(?!data:|#)|url\("(?!data:)', html)
    assert all(chart["aria-label"] for chart in page.select("svg"))
    assert "ZQ00" not in html + json.dumps(analysis.to_dict())


MEASURE = """
const found = [], page = document.querySelector("iframe").contentDocument;
page.querySelectorAll("details").forEach(d => d.open = true);
const root = page.documentElement;
if (root.scrollWidth > root.clientWidth) found.push("scrolls sideways");
page.fonts.forEach(font => font.status == "error" && found.push("font " + font.family));
for (const chart of page.querySelectorAll("svg")) {
  const frame = chart.getBoundingClientRect(), texts = [...chart.querySelectorAll("text")];
  const boxes = texts.map(t => t.getBoundingClientRect());
  const slack = boxes[0] ? Math.min(boxes[0].height, boxes[0].width + 9) / 2.5 : 0;
  boxes.forEach((a, i) => {
    if (a.left < frame.left - slack || a.right > frame.right + slack || a.top < frame.top - slack)
      found.push("clipped " + texts[i].textContent);
    boxes.slice(0, i).forEach((b, j) => {
      const across = Math.min(a.right, b.right) - Math.max(a.left, b.left);
      if (across > slack && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > slack)
        found.push(texts[i].textContent + " overlaps " + texts[j].textContent);
    });
  });
}
const side = page.defaultView.getComputedStyle(page.querySelector("nav")).position == "fixed";
document.body.textContent = JSON.stringify({found, side});
"""


@pytest.mark.parametrize("width", [375, 1300])
def test_in_a_browser_nothing_overflows_or_overlaps(analysis, chromium, width, tmp_path):
    frame = f'<iframe width="{width}" height="800" srcdoc="{escape(analysis.to_html())}"></iframe>'
    script = f"<script>onload = () => setTimeout(() => {{{MEASURE}}}, 500)</script>"
    (tmp_path / "page.html").write_text(f'<meta charset="utf-8">{frame}{script}', "utf-8")
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
             "--disable-background-networking", "--disable-component-update"]  # fmt: skip
    flags += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
    flags += [f"--user-data-dir={tmp_path}/profile", "--virtual-time-budget=5000", "--dump-dom"]
    shown = subprocess.run(
        [chromium, *flags, (tmp_path / "page.html").as_uri()],
        capture_output=True,
        encoding="utf-8",
        timeout=120,
    )
    answer = json.loads(unescape(re.search(r"<body>(.*?)</body>", shown.stdout, re.S)[1]))
    assert answer == {"found": [], "side": width > 1000}


def test_pdf_has_bookmarks_page_numbers_and_only_its_own_fonts(analysis, pango, tmp_path):
    pdf = pypdf.PdfReader(analysis.save(tmp_path, ["pdf"])[0])
    assert (pdf.pages[0].mediabox.width, pdf.pages[0].mediabox.height) == (612, 792)
    assert pdf.outline[0].title == "1 Summary"
    starts = []
    for number, page in enumerate(pdf.pages, 1):
        text = page.extract_text(
            visitor_text=lambda t, cm, tm, *_: t.strip() and starts.append(tm[4] * cm[0] + cm[4])
        )
        assert f"{number} / {len(pdf.pages)}" in text
    assert max(starts) < 612 - 60, "a table runs into the margin"
    assert any("Coefficients, in log-odds" in p.extract_text() for p in pdf.pages)
    assert "서울" in pdf.pages[0].extract_text()
    fonts = {
        font["/BaseFont"]
        for font in (f.get_object() for f in pdf.pages[0]["/Resources"]["/Font"].values())
    }
    assert all("Report" in name for name in fonts), fonts


def test_word_has_real_headings_and_every_table_and_chart(analysis, tmp_path):
    document = docx.Document(analysis.save(tmp_path, ["docx"])[0])
    page = BeautifulSoup(analysis.to_html(), "lxml")
    headings = [p.text for p in document.paragraphs if p.style.name == "Heading 1"]
    assert headings == [heading.get_text() for heading in page.find_all("h2")]
    assert len(document.tables) == len(page.find_all("table"))
    assert SCRIPT in [cell.text for table in document.tables for cell in table.columns[0].cells]


def test_word_has_one_picture_for_each_figure_and_contents_that_link(tmp_path):
    analysis = analyze({"outcome": "y"}, simulated(0))
    document = docx.Document(analysis.save(tmp_path, ["docx"])[0])
    pictures = [p for p in document.paragraphs if p.style.name == "Picture"]
    assert [len(p.runs) for p in pictures] == [1] * analysis.to_html().count("<figure")
    body = document.element.body
    links = body.xpath("//w:hyperlink/@w:anchor")
    assert len(links) > 5 and links == body.xpath("//w:bookmarkStart/@w:name")
    assert not body.xpath("//w:fldChar")


def test_each_figure_is_a_file_that_needs_no_font(tmp_path):
    spec = {"outcome": "y", "output": {"figures": ["svg", "png"], "sections": ["model", "effects"]}}
    names = {path.name for path in analyze(spec, simulated(0)).save(tmp_path, [])}
    stems = ("figure-01", "figure-table-01")
    assert {f"{stem}.{kind}" for stem in stems for kind in ("svg", "png")} < names
    drawing = BeautifulSoup((tmp_path / "figure-01.svg").read_bytes(), "xml")
    assert drawing.find("path") and not drawing.find("text")
    assert Image.open(tmp_path / "figure-01.png").info["dpi"][0] == pytest.approx(600, abs=1)
    analyze({"outcome": "y"}, simulated(1)).save(tmp_path, [])
    assert not list(tmp_path.glob("figure-*"))


def test_hangul_has_a_bold_and_arabic_keeps_its_joined_forms():
    def font(face, characters):
        return TTFont(io.BytesIO(face.subset(set(characters))))

    def ink(face):
        glyphs = (own := font(face, "한")).getGlyphSet()
        glyphs[own.getBestCmap()[ord("한")]].draw(pen := AreaPen(glyphs))
        return abs(pen.value)

    assert ink(fonts.BOLD_HANGUL) > 1.2 * ink(fonts.HANGUL)
    features = font(fonts.SYMBOLS, "العمر")["GSUB"].table.FeatureList.FeatureRecord
    assert {"init", "medi", "fina"} <= {feature.FeatureTag for feature in features}
    assert [run for _, run in fonts.runs("x العمر بالسنوات")] == ["x ", "العمر بالسنوات"]


def test_excel_has_numbers_as_numbers_and_text_as_text(analysis, tmp_path):
    book = openpyxl.load_workbook(analysis.save(tmp_path, ["xlsx"])[0])
    assert len(book.sheetnames) == len(analysis.tables.keys() - {"predictors"}) + 2
    assert book.sheetnames[0] == "Summary"
    assert any(
        str(row[0]).startswith("The clearest associations with")
        for row in book.worksheets[0].values
    )
    cells = [cell for sheet in book for row in sheet.iter_rows() for cell in row]
    assert {cell.data_type for cell in cells if cell.value == "=A1"} == {"s"}
    assert not any(cell.data_type == "f" for cell in cells)
    sheet = next(sheet for sheet in book if sheet.title.endswith("_coefficients"))
    assert sheet["A1"].value.endswith("Coefficients, in log-odds per unit")
    coefficient = analysis.results.model.coefficients[LONG]
    row = next(row for row in sheet.values if row[0] == LONG)
    assert row[1:5] == pytest.approx(
        (coefficient.estimate, coefficient.se, coefficient.low, coefficient.high)
    )


def test_tables_are_dataframes_with_distinct_columns(analysis):
    assert all(frame.columns.is_unique for frame in analysis.tables.values())
    row = analysis.tables["odds_ratios"].iloc[0]
    assert row["Final model: OR"] == pytest.approx(
        analysis.results.model.coefficients[LONG].odds_ratio
    )


def test_a_character_that_no_font_has_is_reported(tmp_path):
    analysis = analyze({"outcome": "y", "title": "ประเทศ"}, simulated(0))
    with pytest.warns(UserWarning, match="no glyph for .*ป"):
        analysis.save(tmp_path, ["html"])
