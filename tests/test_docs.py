"""The commands and snippets in the docs run as written."""

import re
import runpy
import shlex
import shutil
from typing import get_args

import pytest
from support import EXAMPLES, ROOT, command, simulated

from logitreport import analyze
from logitreport.errors import FindingCode

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def snippets(language):
    found = {
        p.name: re.findall(rf"```{language}\n(.*?)```", p.read_text("utf-8"), re.S) for p in PAGES
    }
    return [pytest.param(blocks, id=name) for name, blocks in found.items() if blocks]


@pytest.fixture
def clone(tmp_path, monkeypatch):
    shutil.copytree(EXAMPLES, tmp_path / "examples", ignore=shutil.ignore_patterns("*-report"))
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize("blocks", snippets("sh"))
def test_commands(blocks, clone, pango):
    for line in "".join(blocks).splitlines():
        words = shlex.split(line.replace("python3 dev.py run", "logitreport run"))
        if words[0] == "logitreport":
            done = command(*words[1:])
            assert done.returncode == 0, (line, done.stderr)


@pytest.mark.parametrize("blocks", snippets("yaml"))
def test_specs(blocks, clone):
    for block in blocks:
        (clone / "examples" / "snippet.yaml").write_text(block, "utf-8")
        analysis = analyze("examples/snippet.yaml")
        assert analysis.passed
        assert re.search("What was (modelled|validated)", analysis.to_html())


@pytest.mark.parametrize("blocks", snippets("python"))
def test_python(blocks, clone):
    exec("".join(blocks), {})
    assert (clone / "report" / "report.html").exists()


@pytest.mark.parametrize("blocks", snippets("jinja"))
def test_templates(blocks, tmp_path):
    (tmp_path / "sections").mkdir()
    (tmp_path / "sections" / "own.html").write_text("".join(blocks), "utf-8")
    analysis = analyze(
        {"outcome": "y", "output": {"templates": str(tmp_path), "sections": "own"}}, simulated(0)
    )
    assert analysis.tables["samples"].Rows.tolist() == [400]
    assert "<svg" in analysis.to_html()


def test_the_spec_reference_is_current():
    writer = runpy.run_path(str(ROOT / "docs" / "write_spec_reference.py"))
    assert writer["page"]() == writer["PAGE"].read_text("utf-8")


def test_every_finding_is_documented_and_every_link_leads_somewhere():
    pages = (ROOT / "docs" / name for name in ("methods.md", "validation.md"))
    methods = "".join(page.read_text("utf-8") for page in pages)
    assert [code for code in get_args(FindingCode) if f"`{code}`" not in methods] == []
    for page in PAGES:
        for target in re.findall(r'(?:\]\(|src=")([\w./-]+\.\w+)', page.read_text("utf-8")):
            assert (page.parent / target).exists(), (page.name, target)
