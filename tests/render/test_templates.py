"""Translations, sections, themes and the words on page one."""

import re
from typing import get_args

import pytest
from bs4 import BeautifulSoup
from jinja2 import nodes
from messages import every_message
from support import EXAMPLES, simulated, text_of

from logitreport import InputError, analyze
from logitreport.document.language import TEMPLATES, catalogue
from logitreport.document.vocabulary import FINDINGS
from logitreport.errors import FindingCode
from logitreport.render.theme import environment_for


def test_every_message_is_translated_with_the_same_placeholders():
    messages, korean = every_message().keys(), catalogue("ko")
    assert messages == korean.keys()
    marks = re.compile(r"%\(\w+\)s|</?\w+>")
    assert [m for m in messages if set(marks.findall(m)) != set(marks.findall(korean[m]))] == []


def test_a_korean_report_has_no_english_prose():
    page = BeautifulSoup(analyze(EXAMPLES / "mroz-ko.yaml").to_html(), "lxml")
    for code in page.select("pre, code"):
        code.decompose()
    text = page.body.get_text(" ")
    assert re.findall(r"\b[A-Za-z]{2,} [a-z]{2,}\b", text) == []
    for term in (
        "오즈비",
        "신뢰구간",
        "민감도",
        "특이도",
        "정분류율",
        "변수선택",
        "회귀진단",
        "분류기준값",
    ):
        assert term in text


def test_every_finding_has_a_title_and_words():
    worded = {path.stem for path in TEMPLATES.glob("findings/*.html")}
    assert set(get_args(FindingCode)) == worded == FINDINGS.keys()


@pytest.mark.parametrize("path", sorted(TEMPLATES.rglob("*.html")), ids=lambda path: path.stem)
def test_no_template_computes_or_judges_a_number(path):
    source = path.read_text("utf-8")
    tree = environment_for("en", None).parse(source)
    steps = (nodes.ExprStmt, nodes.Add, nodes.Sub, nodes.Mul, nodes.Div, nodes.Pow, nodes.Mod)
    searches = {"min", "max", "sum", "abs", "sort", "groupby", "select", "selectattr", "rejectattr"}
    assert [node.lineno for node in tree.find_all(steps)] == []
    assert {node.op for node in tree.find_all(nodes.Operand)} <= {"eq", "ne", "in", "notin"}
    assert not {node.name for node in tree.find_all(nodes.Filter)} & searches
    assert max(map(len, source.splitlines())) <= 100


def test_only_the_appendix_has_spec_syntax():
    assert [m for m in every_message() if re.search(r"<code>|\w: ?[{\[]|--[a-z]|\.yaml", m)] == []


def test_tables_are_the_same_whatever_the_language_or_sections():
    spec = {"outcome": "y", "selection": {"methods": ["forward_aic"]}}
    usual = analyze(spec, simulated(0)).tables
    brief = analyze(spec | {"language": "ko", "output": {"sections": ["summary"]}}, simulated(0))
    assert list(brief.tables) == list(usual)
    assert {"odds_ratios", "stepwise", "performance", "influence"} <= usual.keys()
    # The checklist says which sections the report has.
    assert [key for key in usual if not usual[key].equals(brief.tables[key])] == ["tripod"]


def test_page_one_states_effects_in_the_specs_words():
    summary = text_of(analyze(EXAMPLES / "default.yaml"), ".summary")
    assert "An increase of $100 in Balance multiplies the odds of defaulting by 1.77" in summary
    assert "On its own it points the other way (crude odds ratio 1.50)" in summary
    assert "For Annual income the data are inconclusive: an association is neither shown" in summary


def test_the_rebalancing_conclusion_follows_the_figures():
    analysis = analyze(EXAMPLES / "hmda.yaml")
    assert "No method ranked rows clearly better" in text_of(analysis, ".conclusion")
    held = analysis.results.rebalancing["smote"].samples["test"]
    assert held.metrics["calibration_intercept"].value == pytest.approx(-2, abs=0.3)


def test_sections_are_picked_and_ordered():
    spec = {"outcome": "y", "output": {"sections": ["evaluation", "summary"]}}
    page = BeautifulSoup(analyze(spec, simulated(0)).to_html(), "lxml")
    assert [heading.get_text() for heading in page.find_all("h2")] == ["1 Performance", "2 Summary"]
    with pytest.raises(InputError, match="Did you mean 'diagnostics'"):
        analyze({"outcome": "y", "output": {"sections": "diagnostic"}}, simulated(0))


@pytest.fixture
def themed(tmp_path):
    def build(section):
        (tmp_path / "theme" / "sections").mkdir(parents=True)
        (tmp_path / "theme" / "sections" / "own.html").write_text(section)
        (tmp_path / "secret.html").write_text("secret")
        (tmp_path / "theme" / "link.html").symlink_to(tmp_path / "secret.html")
        output = {"templates": str(tmp_path / "theme"), "sections": ["own"]}
        return analyze({"outcome": "y", "output": output}, simulated(0))

    return build


def test_a_theme_can_add_a_section(themed):
    assert text_of(themed("<p id=own>{{ r.model.n|whole }} rows</p>"), "#own") == "400 rows"


def test_a_theme_can_build_a_table_and_show_one_of_ours(themed):
    analysis = themed(
        '{% call(t) ui.table("own", "Rows") %}{% do t.head("What", "Count") %}'
        '{% do t.row("Fitted", r.model.n|whole) %}{% endcall %}{{ ui.show(tables.fit) }}'
    )
    assert analysis.tables["own"].to_dict("records") == [{"What": "Fitted", "Count": 400}]
    assert "Table 2. Measures of fit" in text_of(analysis)


def test_a_themes_table_does_not_displace_one_of_ours_that_is_shown(themed):
    own = '{% call(t) ui.table("fit", "Own") %}{% do t.head("A") %}{% do t.row("b") %}{% endcall %}'
    tables = themed(own + "{{ ui.show(tables.fit) }}").tables
    assert list(tables["fit_1"]) == ["A"]
    assert "Deviance" in tables["fit"]


@pytest.mark.parametrize("name", ["changes", "primer", "selection", "comparison", "rebalancing"])
def test_a_section_with_nothing_to_show_is_empty(themed, name):
    wrapped = themed(f'{{% include "logitreport/sections/{name}.html" %}}<p>More</p>')
    assert text_of(wrapped, "section") == "More"


def test_a_report_may_have_no_section_that_applies():
    analysis = analyze({"outcome": "y", "output": {"sections": ["selection"]}}, simulated(0))
    assert text_of(analysis, "section") == ""


def test_a_theme_can_reword_tables_and_prose_alike(themed, tmp_path):
    analysis = themed('{{ ui.show(tables.fit) }}<p id=own>{{ _("Deviance") }}</p>')
    (tmp_path / "theme" / "translations").mkdir()
    (tmp_path / "theme" / "translations" / "en.po").write_text(
        'msgid "Deviance"\nmsgstr "−2LL"\n', "utf-8"
    )
    assert text_of(analysis, "#own") == "−2LL"
    assert "−2LL" in text_of(analysis, "thead")


@pytest.mark.parametrize(
    "section",
    [
        "{{ r.__class__.__mro__ }}",
        '{% include "../secret.html" %}',
        '{% include "link.html" %}',
        "{{ r.no_such_result }}",
        "{% if %}",
    ],
)
def test_a_faulty_or_prying_template_is_refused_by_line(themed, section):
    with pytest.raises(InputError, match=r"own\.html, line 2"):
        themed("\n" + section).to_html()


def test_the_pdf_reads_no_other_file(themed, pango, tmp_path):
    analysis = themed(f'<img src="{(tmp_path / "secret.html").as_uri()}">')
    with pytest.raises(InputError, match="another file"):
        analysis.save(tmp_path / "out", ["pdf"])
    assert not (tmp_path / "out").exists()


def test_no_template_takes_a_dicts_method_for_one_of_its_keys():
    """Jinja would give the method, which is always true."""
    uncalled = re.compile(r"\w\.(clear|copy|get|items|keys|pop|update|values)\b[^(]")
    assert [
        p.name for p in TEMPLATES.rglob("*.html") if uncalled.search(p.read_text("utf-8"))
    ] == []
