"""How often `monitor` raises an alarm in a year of twelve months, with and without a change.

Usage: python benchmarks/false_alarms.py ordinary|scorecard CHANGE [MODELS [YEARS [TRAIN [MONTH]]]]
"""

import sys
from collections import Counter

import numpy as np
import pandas as pd

import logitreport

SPECS = {
    "ordinary": {"outcome": "y"},
    "scorecard": {"outcome": "y", "scorecard": {"points": 600}},
}
# `bent` never changes, but no straight line fits it. The last three start in the twelfth month.
CHANGES = ("none", "bent", "odds", "safest", "inputs")


def applicants(rng: np.random.Generator, month: np.ndarray, change: str) -> pd.DataFrame:
    rows, last = len(month), month == 12
    a, b, c = rng.normal(size=(3, rows))
    g = rng.choice(3, rows, p=[0.5, 0.3, 0.2])
    a += 0.5 * last * (change == "inputs")
    log_odds = -2.2 + 0.9 * a - 0.6 * b + 0.3 * c + np.array([0, 0.4, -0.4])[g]
    log_odds += 0.35 * a**2 * (change == "bent")
    log_odds += np.log(2) * last * (change == "odds")
    log_odds[last & (log_odds < -3.8) & (change == "safest")] = -1.7  # they go bad at 15%
    y = rng.random(rows) < 1 / (1 + np.exp(-log_odds))
    levels = np.array(["north", "south", "west"])
    return pd.DataFrame({"a": a, "b": b, "c": c, "g": levels[g], "y": y * 1})


def main(
    kind: str, change: str, models: int = 100, years: int = 5, train: int = 5000, rows: int = 1000
) -> None:
    assert change in CHANGES
    alarmed, codes, month = 0, Counter[str](), np.repeat(np.arange(1, 13), rows)
    for seed in range(models):
        rng = np.random.default_rng(seed)
        spec = SPECS[kind] | {"output": {"sections": ["summary"]}}
        model = logitreport.analyze(spec, applicants(rng, np.zeros(train), change), workers=1).model
        for _ in range(years):
            year = applicants(rng, month, change).assign(month=202600 + month)
            alarms = logitreport.monitor(model, year, "month").results.alarms
            alarmed += bool(alarms)
            codes.update(alarms)
    print(f"{kind}, {change}: alarms in {alarmed} of {models * years} years {dict(codes)}")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], *map(int, sys.argv[3:]))
