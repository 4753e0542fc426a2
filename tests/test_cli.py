import json
import subprocess
import sys

import pytest
from support import EXAMPLES, command, mroz, results_in, simulated, write_job

from logitreport import analyze
from logitreport.spec.load import load_job

BUSY = {
    "selection": {"use": "forward_aic"},
    "rebalancing": {"methods": ["smote", "undersample"]},
    "validation": {"bootstrap": 12},
}


@pytest.mark.parametrize("spec", sorted(EXAMPLES.glob("*.yaml")), ids=lambda path: path.stem)
def test_each_example_writes_html_and_pdf(spec, pango, tmp_path):
    done = command("run", spec, "--out", tmp_path)
    assert (done.returncode, done.stdout) == (0, ""), done.stderr
    assert any(words in done.stderr for words in ("AUC 0.", "Odds ratio of", "matched sets"))
    assert (tmp_path / "report.pdf").read_bytes().startswith(b"%PDF")
    assert (tmp_path / "report.html").stat().st_size < 2_000_000


def test_help_imports_no_numeric_library():
    done = command("run", "--help", env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert "--outcome" in done.stdout
    assert not any(name in done.stderr for name in ("numpy", "pandas", "pydantic", "jinja2"))


def test_the_schema_describes_the_keys():
    schema = json.loads(command("schema").stdout)
    assert schema["required"] == ["outcome"]
    assert all("description" in key for key in schema["properties"].values())


def test_init_fits_the_spec_to_the_table(tmp_path):
    frame = simulated(0, 600, intercept=-2.5).assign(patient_id=lambda f: f.index // 2)
    frame.assign(sparse=frame.a.where(frame.index < 50)).to_csv(
        tmp_path / "my table.csv", index=False
    )
    done = command("init", "my table.csv", "--outcome", "y", "--out", "specs/a.yaml", cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    spec = load_job(tmp_path / "specs" / "a.yaml").spec
    assert (spec.id, spec.exclude, spec.selection.use) == ("patient_id", ["sparse"], "full")
    assert spec.selection.methods and spec.rebalancing.methods
    assert command("check", tmp_path / "specs" / "a.yaml").returncode == 0
    assert (
        command(
            "init", "my table.csv", "--outcome", "y", "--out", "specs/a.yaml", cwd=tmp_path
        ).returncode
        == 2
    )


def test_a_run_without_a_spec_saves_one_that_repeats_it(tmp_path):
    mroz().to_csv(tmp_path / "mroz.csv", index=False)
    assert (
        command("run", "mroz.csv", "--outcome", "lfp", "--format", "html", cwd=tmp_path).returncode
        == 0
    )
    out = tmp_path / "mroz-report"
    first = results_in(out)
    assert (first["headline"]["sample"], first["rebalancing"]) == ("test", {})
    assert command("run", out / "spec.yaml", "--format", "html").returncode == 0
    assert results_in(out) | {"run": None} == first | {"run": None}


def test_a_run_without_a_spec_takes_overrides(tmp_path):
    write_job(tmp_path, simulated(0))
    options = ["--set", "outcome.event=0", "--set", "exclude=b", "--format", "html"]
    assert command("run", "table.csv", "--outcome", "y", *options, cwd=tmp_path).returncode == 0
    results = results_in(tmp_path / "table-report")
    assert (results["data"]["event"], results["model"]["terms"]) == ("0", ["a", "g"])


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["run", "table.csv"], "--outcome"),
        (["run", "nothing.yaml"], "nothing.yaml"),
        (["run", "tabel.csv", "--outcome", "y"], "Did you mean 'table.csv'"),
        (["run", "table.csv", "--outcome", "g"], "'north', 'south', 'west'"),
        (["run", "spec.yaml", "--set", "model.level=2"], "model.level"),
        (["run", "spec.yaml", "--out", "table.csv"], "not a folder"),
        (["predict", "spec.yaml", "table.csv", "--out", "p.csv"], "not a model.json"),
    ],
)
def test_wrong_input_exits_2_with_a_message(arguments, words, tmp_path):
    write_job(tmp_path, simulated(0))
    done = command(*arguments, cwd=tmp_path)
    assert (done.returncode, words in done.stderr, "Traceback" in done.stderr) == (2, True, False)
    assert len(list(tmp_path.iterdir())) == 2


def test_a_failed_check_leads_page_one_and_exits_3(tmp_path):
    checks = {"auc": {"min": 0.99}, "rows": {"min": 10}, "forbid": "left_out"}
    done = command(
        "run", write_job(tmp_path, simulated(0).assign(wave=1), checks=checks), "--quiet"
    )
    assert done.returncode == 3
    assert [line.split()[2] for line in done.stderr.splitlines()[:2]] == ["auc", "forbid"]
    page = (tmp_path / "out" / "report.html").read_text("utf-8")
    assert page.index("2 checks failed") < page.index("What was modelled")


def test_without_pango_it_says_what_to_install_before_reading_any_data(tmp_path):
    (tmp_path / "weasyprint.py").write_text("raise OSError('cannot load library pango')")
    spec, env = write_job(tmp_path, simulated(0)), {"PYTHONPATH": str(tmp_path)}
    done = command("run", spec, "--format", "pdf", "--data", "absent.csv", env=env)
    assert done.returncode == 1
    assert "apt-get install" in done.stderr and "--format html" in done.stderr
    assert command("run", spec, env=env).returncode == 0


def test_unattended_runs_repeat_to_the_byte(tmp_path):
    spec = write_job(tmp_path, simulated(0).rename(columns={"a": "나이"}), **BUSY)
    bare = {
        "LC_ALL": "C",
        "HOME": "/proc/none",
        "XDG_CACHE_HOME": "/proc/none",
        "SOURCE_DATE_EPOCH": "86400",
    }
    for workers in "12":
        arguments = ["--workers", workers, "--out", tmp_path / "{date}" / workers, "--log", "json"]
        done = command("run", spec, *arguments, env=bare, stdin=subprocess.DEVNULL)
        lines = [json.loads(line) for line in done.stderr.splitlines()]
        assert (lines[-1]["event"], lines[-1]["status"]) == ("done", 0)
    for name in ("results.json", "model.json", "report.html"):
        first, second = (
            (tmp_path / "1970-01-02" / workers / name).read_bytes() for workers in "12"
        )
        assert first == second, name


@pytest.mark.parametrize("keys", [BUSY, {"by": "g"}], ids=["folds and draws", "segments"])
def test_a_dask_cluster_gives_the_same_results(keys, tmp_path):
    from distributed import LocalCluster

    spec = write_job(tmp_path, simulated(0), **keys)
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with LocalCluster(n_workers=2, **options) as cluster:
        done = command("run", spec, "--scheduler", cluster.scheduler_address)
        assert done.returncode == 0, done.stderr
        assert cluster.scheduler.task_prefixes
    remote, local = results_in(tmp_path / "out"), analyze(spec)
    local.save(tmp_path / "local")
    assert remote | {"run": None} == results_in(tmp_path / "local") | {"run": None}


def test_a_result_shows_itself_in_a_notebook_and_leaves_the_frame_alone():
    frame = simulated(0)
    analysis = analyze({"outcome": "y"}, frame)
    assert frame.equals(simulated(0))
    assert analysis._repr_html_().startswith("<iframe sandbox")
    assert "in cross-validation" in repr(analysis)


def test_the_package_alone_imports_nothing_heavy():
    code = "import logitreport, sys; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
