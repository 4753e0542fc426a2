"""A row of the table of peers, and the jobs that its contests start from."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from measure import Timing

from logitreport.data.formats.source import read_job_table
from logitreport.model.preparation import prepare
from logitreport.sections.study.study import Study
from logitreport.spec.load import load_job


@dataclass(frozen=True)
class Contest:
    work: str
    peer: str
    ours: Timing
    theirs: Timing
    target: float
    tolerance: float | None = None  # relative, between the two answers

    def __str__(self) -> str:
        ratio = self.theirs.seconds / self.ours.seconds
        agree = "not compared"
        if self.tolerance is not None:
            same = np.allclose(self.ours.answer, self.theirs.answer, rtol=self.tolerance, atol=0)
            agree = "agree" if same else f"DIFFER: {self.ours.answer}, {self.theirs.answer}"
        verdict = f"{self.target:,g}×" + ("" if ratio >= self.target else " MISSED")
        verdict = verdict if self.target else "none"
        cells = [self.work, f"{self.ours.seconds:.3g} s", self.peer, f"{self.theirs.seconds:.3g} s"]
        return "| " + " | ".join([*cells, f"{ratio:,.1f}×", verdict, agree]) + " |"


def study(data: Path | pd.DataFrame, outcome: str, **keys: object) -> Study:
    job = load_job({"outcome": outcome, **keys})
    return Study(job, prepare(job, lambda: read_job_table(job, data)))


def spec_file(folder: Path, name: str, keys: dict[str, object]) -> Path:
    path = folder / f"{name}.yaml"
    path.write_text(json.dumps(keys))
    return path
