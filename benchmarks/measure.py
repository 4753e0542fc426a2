"""Timing, and the tables that the benchmarks run on."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

HERE = Path(__file__).parent
DATA = HERE.parent / "examples" / "data"
ATTRITION = HERE.parent / "tests" / "tables" / "attrition.csv"


@dataclass(frozen=True)
class Timing:
    seconds: float
    answer: object = None
    gigabytes: float | None = None


def best_of(repeats: int, work: Callable[[], object]) -> Timing:
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        answer = work()
        times.append(time.perf_counter() - started)
    return Timing(min(times), answer)


def process(*command: object, repeats: int = 1) -> Timing:
    """Wall time, standard output and peak memory of a whole command."""
    runs = []
    for _ in range(repeats):
        started = time.perf_counter()
        # A small launcher, since a child's peak memory starts at its parent's.
        launcher = (
            "import os, subprocess, sys; child = subprocess.Popen(sys.argv[1:]); "
            "_, status, usage = os.wait4(child.pid, 0); print(); print(usage.ru_maxrss); "
            "sys.exit(os.waitstatus_to_exitcode(status))"
        )
        done = subprocess.run(
            [sys.executable, "-S", "-c", launcher, *map(str, command)],
            capture_output=True,
            text=True,
        )
        if done.returncode not in (0, 3):
            raise RuntimeError(done.stderr.strip()[-300:])
        output, _, kilobytes = done.stdout.rstrip().rpartition("\n")
        runs.append(Timing(time.perf_counter() - started, output, int(kilobytes) / 1e6))
    return min(runs, key=lambda run: run.seconds)


def logitreport(*arguments: object, repeats: int = 1) -> Timing:
    return process(sys.executable, "-m", "logitreport", *arguments, "--quiet", repeats=repeats)


def rscript(task: str, *arguments: object, repeats: int = 1, script: str = "peers.R") -> Timing:
    program = os.environ.get("LOGISTF_RSCRIPT" if task == "firth" else "RSCRIPT", "Rscript")
    return process(program, HERE / script, task, *arguments, repeats=repeats)


def r_peer(task: str, *arguments: object, script: str = "peers.R") -> Timing:
    """R's own time for the step, without its start-up or reading."""
    whole = rscript(task, *arguments, script=script)
    seconds, *answer = json.loads(str(whole.answer).strip().splitlines()[-1])
    return Timing(seconds, answer, whole.gigabytes)


def simulated(rows: int, columns: int) -> tuple[np.ndarray, np.ndarray]:
    """Mildly correlated predictors, a third of them with no effect, and about 30% events."""
    rng = np.random.default_rng(rows + columns)
    x = rng.standard_normal((columns, rows))
    x += 0.3 * rng.standard_normal(rows)
    beta = rng.normal(0, 1.5 / np.sqrt(columns), columns) * (np.arange(columns) % 3 > 0)
    y = rng.random(rows) < 1 / (1 + np.exp(1 - beta @ x))
    return x.T, y * 1.0


def simulated_csv(folder: Path, rows: int, columns: int) -> Path:
    path = folder / f"{rows}x{columns}.csv"
    if not path.exists():
        x, y = simulated(rows, columns)
        arrays = {"y": y.astype(int)} | {f"x{k}": x[:, k].round(5) for k in range(columns)}
        pyarrow.csv.write_csv(pa.table(arrays), path)
    return path
