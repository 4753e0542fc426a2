"""Times optbinning's default scorecard, and prints its seconds and a held-out AUC as JSON.

Usage: python optbinning_peer.py fit|folds DATA
It imports nothing of ours, so that optbinning can have an environment of its own.
"""

import json
import sys
import time

import numpy as np
import pandas as pd
from optbinning import BinningProcess, Scorecard
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score


def card_of(x: pd.DataFrame, y: pd.Series) -> Scorecard:
    scale = {"pdo": 20, "odds": 50, "scorecard_points": 600}
    return Scorecard(BinningProcess(list(x)), LogisticRegression(), "pdo_odds", scale).fit(x, y)


def main(task: str, path: str) -> None:
    x = pd.read_csv(path)
    y, times = x.pop("y"), []
    for _ in range(2 if task == "fit" else 1):
        started = time.perf_counter()
        card_of(x, y)
        times.append(time.perf_counter() - started)
    fold = np.arange(len(y)) % (3 if task == "fit" else 10)
    risks = np.full(len(y), np.nan)
    for held in (fold == k for k in range(1 if task == "fit" else 10)):
        risks[held] = card_of(x[~held], y[~held]).predict_proba(x[held])[:, 1]
    scored = ~np.isnan(risks)
    print(json.dumps([min(times), roc_auc_score(y[scored], risks[scored])]))


if __name__ == "__main__":
    main(*sys.argv[1:])
