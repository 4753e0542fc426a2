"""How often pooled 95% intervals hold the truth, on simulated tables with values missing at random.

Run: python benchmarks/imputation_coverage.py [TABLES]
"""

import sys

import numpy as np
import pandas as pd

from logitreport.data.formats.source import read_job_table
from logitreport.jobs.analysis import checked_study
from logitreport.parallel import computing, map_workers
from logitreport.sections.model.coefficients import coefficient_table
from logitreport.spec.load import load_job

ROWS = 600
PLAIN = {"x": 0.7, "z": -0.5, "treated": 0.6, "ward[b]": 0.4, "ward[c]": 0.8}
# Each design's further terms, and its true coefficients.
DESIGNS = {
    "plain": ([], PLAIN),
    "square": ([{"square": "x"}], PLAIN | {"x^2": 0.4}),
    "interaction": ([{"interaction": ["x", "treated"]}], PLAIN | {"x:treated": -0.7}),
    "levels only": ([], {name: PLAIN[name] for name in PLAIN if name != "z"}),
}


def table(truth: dict[str, float], rng: np.random.Generator) -> pd.DataFrame:
    z = rng.normal(size=ROWS) * ("z" in truth)
    x = 0.5 * z + rng.normal(size=ROWS) * 0.87
    treated = (rng.logistic(size=ROWS) < 0.6 * x) * 1
    ward = np.array(["a", "b", "c"])[np.digitize(0.5 * x + rng.normal(size=ROWS), [-0.5, 0.6])]
    columns = {"x": x, "z": z, "treated": treated, "ward[b]": ward == "b", "ward[c]": ward == "c"}
    columns |= {"x^2": x**2, "x:treated": x * treated}
    y = (rng.logistic(size=ROWS) < sum(b * columns[name] for name, b in truth.items()) - 1.2) * 1
    frame = pd.DataFrame({"y": y, "x": x, "z": z, "treated": treated, "ward": ward})
    frame["x"] = frame.x.mask(rng.random(ROWS) < 0.15 + 0.3 * y * treated + 0.1 * (z > 0))
    frame["ward"] = frame.ward.mask(rng.random(ROWS) < 0.1 + 0.15 * y)
    return frame


def trial(case: tuple[str, int]) -> list[tuple[float, bool]]:
    name, seed = case
    terms, truth = DESIGNS[name]
    frame = table(truth, np.random.default_rng(seed))
    predictors = ["x", *["z"] * ("z" in truth), "treated", "ward", *terms]
    missing = {"kind": "multiple", "imputations": 20}
    job = load_job({"outcome": "y", "predictors": predictors, "missing": missing, "seed": seed})
    study = checked_study(job, lambda: read_job_table(job, frame))
    found = coefficient_table(study.fit.final, study.fit.estimates, study.dataset.variables)
    return [(found[n].estimate, found[n].low <= b <= found[n].high) for n, b in truth.items()]


def main() -> None:
    tables = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    print("| Design | Coefficient | Truth | Mean estimate | Covered |\n|---|---|---|---|---|")
    for name, (_, truth) in DESIGNS.items():
        with computing():
            means = np.mean(map_workers(trial, [(name, seed) for seed in range(tables)]), axis=0)
        for (coefficient, value), (estimate, covered) in zip(truth.items(), means, strict=True):
            print(f"| {name} | `{coefficient}` | {value} | {estimate:.3f} | {covered:.1%} |")


if __name__ == "__main__":
    main()
