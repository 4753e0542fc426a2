import pytest
import sqlalchemy
from support import command, results_in, simulated, write_job

from logitreport import analyze
from logitreport.data.formats import sql

QUERY = "SELECT y, a, b, g FROM visits WHERE g NOT LIKE '%private:word;%'; -- all; of them"


@pytest.fixture(params=["sqlite", "postgres"])
def url(request, tmp_path):
    local = request.param == "sqlite"
    return f"sqlite:///{tmp_path}/db" if local else request.getfixturevalue("postgres_url")


def run(folder, url, query=QUERY):
    spec = write_job(folder, simulated(0), data={"query": query, "url_env": "WAREHOUSE"})
    return command("run", spec, "--log", "json", env={"WAREHOUSE": url})


def test_a_query_reads_like_its_table_and_can_change_nothing(url, tmp_path):
    engine = sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool)
    simulated(0).to_sql("visits", engine, index=False, if_exists="replace")
    for statement in (
        "DROP TABLE visits",
        "DELETE FROM visits",
        "SELECT nothing FROM visits",
        "SELECT * FROM visits; COMMIT; DROP TABLE visits",
        "SELECT 'a\\' AS y; COMMIT; DROP TABLE visits; -- '",
    ):
        refused = run(tmp_path, url, statement)
        assert (refused.returncode, "data.query" in refused.stderr) == (2, True)
    done = run(tmp_path, url)
    assert done.returncode == 0, done.stderr
    expected = analyze({"outcome": "y"}, simulated(0)).results.model.deviance
    assert results_in(tmp_path / "out")["model"]["deviance"] == pytest.approx(expected)
    written = done.stderr + "".join(p.read_text("utf-8") for p in (tmp_path / "out").iterdir())
    assert "private:word" not in written
    assert (engine.url.password or url) not in written


def test_a_refused_login_is_the_machines_fault_and_shows_no_password(postgres_url, tmp_path):
    wrong = sqlalchemy.make_url(postgres_url).set(password="hunter2")
    done = run(tmp_path, wrong.render_as_string(hide_password=False))
    assert (done.returncode, "hunter2" in done.stderr) == (1, False)


@pytest.mark.parametrize(
    "url",
    ["", "hunter2", "nosuch://me:hunter2@localhost/db", "postgresql://me:a@hunter2@localhost:x/db"],
)
def test_a_missing_or_malformed_url_is_named_but_not_shown(url, tmp_path):
    done = run(tmp_path, url)
    assert (done.returncode, "WAREHOUSE" in done.stderr, "hunter2" in done.stderr) == (
        2,
        True,
        False,
    )


@pytest.mark.parametrize("kind", ["BIGINT", "NUMERIC(18)"])
def test_long_identifiers_beside_a_null_stay_apart(url, kind, monkeypatch):
    table, frame = f"people_{len(kind)}", simulated(0)
    rows = [
        {"y": y, "a": a, "who": 10**17 + k // 2}
        for k, (y, a) in enumerate(zip(frame.y, frame.a, strict=True))
    ]
    rows[0]["who"] = None
    with sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).begin() as connection:
        connection.exec_driver_sql(f"DROP TABLE IF EXISTS {table}")
        connection.exec_driver_sql(f"CREATE TABLE {table} (y INT, a FLOAT, who {kind})")
        connection.execute(sqlalchemy.text(f"INSERT INTO {table} VALUES (:y, :a, :who)"), rows)
    monkeypatch.setenv("WAREHOUSE", url)
    data = {"query": f"SELECT * FROM {table}", "url_env": "WAREHOUSE"}
    assert analyze({"data": data, "outcome": "y", "id": "who"}).results.data.clusters == 201


def test_batches_of_different_types_read_as_one_table(tmp_path, monkeypatch):
    frame, url = simulated(0), f"sqlite:///{tmp_path}/db"
    frame["b"] = [None] * 40 + [*frame.b[40:80].round().astype(int), *frame.b[80:]]
    rows = frame[["y", "a", "b"]].astype(object).where(frame.notna(), None)
    with sqlalchemy.create_engine(url).begin() as connection:
        connection.exec_driver_sql("CREATE TABLE visits (y, a, b)")
        cells = [(y, a, b if b is None or b % 1 else int(b)) for y, a, b in rows.to_numpy()]
        connection.exec_driver_sql("INSERT INTO visits VALUES (?, ?, ?)", cells)
    monkeypatch.setenv("WAREHOUSE", url)
    monkeypatch.setattr(sql, "BATCH_CELLS", 60)
    query = {"query": "SELECT * FROM visits", "url_env": "WAREHOUSE"}
    found = analyze({"outcome": "y", "data": query}).results
    expected = analyze({"outcome": "y"}, frame[["y", "a", "b"]]).results
    assert found.data.account.rows_missing == 40
    assert found.model.deviance == pytest.approx(expected.model.deviance)
