"""Outputs under real processes that overlap, die or run out of disk."""

import json
import os
import subprocess
import sys

import pytest
from support import command, results_in, simulated, write_job

pytestmark = pytest.mark.skipif(os.name == "nt", reason="uses POSIX signals and limits")

# Runs the real command, and is killed on its way into the nth rename.
KILLED = """
import os, signal, sys
from logitreport.cli import main
left, rename = int(sys.argv.pop(1)), os.replace
def replace(*paths):
    global left
    left -= 1
    return rename(*paths) if left else os.kill(os.getpid(), signal.SIGKILL)
os.replace = replace
main()
"""


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


@pytest.fixture
def published(tmp_path):
    spec = write_job(tmp_path, simulated(0))
    assert command("run", spec).returncode == 0
    return spec, tmp_path / "out"


@pytest.mark.parametrize("rename", [1, 3, 5])
def test_a_killed_run_tears_no_file_and_the_next_one_recovers(published, rename):
    spec, out = published
    before = contents(out)
    arguments = [sys.executable, "-c", KILLED, str(rename), "run", spec, "--set", "exclude=b"]
    assert subprocess.run(arguments, capture_output=True, timeout=120).returncode == -9
    after = contents(out)
    assert after == before or rename > 1
    assert after["report.html"].endswith(b"</html>")
    assert json.loads(after["results.json"])["format"] == json.loads(after["model.json"])["format"]
    assert command("run", spec).returncode == 0
    assert len(list(out.iterdir())) == len(before) + 2  # the lock and the manifest


def test_a_full_disk_leaves_the_last_good_set(published):
    import resource

    spec, out = published
    before = contents(out)

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    done = command("run", spec, "--set", "exclude=b", preexec_fn=limit)
    assert (done.returncode, "Can't write" in done.stderr) == (1, True)
    assert contents(out) == before


def test_overlapping_runs_leave_one_runs_set(tmp_path):
    spec = write_job(tmp_path, simulated(0))
    base = [sys.executable, "-m", "logitreport", "run", spec, "--quiet", "--set"]
    runs = [subprocess.Popen([*base, f"predictors=[{name}]"]) for name in "abg"]
    assert [run.wait(120) for run in runs] == [0, 0, 0]
    (term,) = results_in(tmp_path / "out")["model"]["terms"]
    assert list(json.loads((tmp_path / "out" / "model.json").read_bytes())["variables"]) == [term]
    assert f"has 1 term: {term}." in (tmp_path / "out" / "report.html").read_text("utf-8")


def test_bad_input_leaves_earlier_outputs_untouched(published):
    spec, out = published
    before = contents(out)
    assert command("run", spec, "--set", "predictors=[nothing]").returncode == 2
    assert (
        command("monitor", out / "model.json", spec.parent / "table.csv", "--out", out).returncode
        == 2
    )
    assert contents(out) == before


@pytest.mark.parametrize("name", ["report.xlsx", "report.html"])
def test_a_file_that_someone_else_wrote_or_edited_is_never_replaced(published, name):
    spec, out = published
    (out / name).write_text("mine")
    done = command("run", spec, "--format", "html", "--format", "xlsx")
    assert (done.returncode, name in done.stderr) == (2, True)
    assert (out / name).read_text() == "mine"


def test_our_own_report_is_removed_only_once_it_is_out_of_date(published):
    spec, out = published
    (out / "notes.txt").write_text("mine")
    command("run", spec, "--format", "xlsx")
    assert (out / "report.html").exists()
    command("run", spec, "--format", "xlsx", "--set", "exclude=b")
    assert sorted(contents(out)) == ["model.json", "notes.txt", "report.xlsx", "results.json"]
