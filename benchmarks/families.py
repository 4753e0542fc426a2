"""Classes, matched sets, surveys and multiple imputation, each beside its peer."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv
from contest import Contest, spec_file, study
from measure import Timing, best_of, logitreport, r_peer, simulated

from logitreport import analyze
from logitreport.model.terms.encoding import Design
from logitreport.parallel import computing
from logitreport.sections.study.study import Study

SMALL_ROWS, COLUMNS, CLASSES = 1000, 20, 5

Keys = dict[str, object]


def _predictors(rows: int) -> tuple[pd.DataFrame, np.ndarray]:
    """With their log-odds."""
    x = simulated(rows, COLUMNS)[0].round(5)
    beta = np.resize([0, 0.5, -0.3, 0, 0.2, -0.4], COLUMNS)
    return pd.DataFrame(x, columns=[f"x{k}" for k in range(COLUMNS)]), x @ beta


def nominal_table(rows: int) -> tuple[pd.DataFrame, Keys]:
    rng, (frame, _) = np.random.default_rng(1), _predictors(rows)
    utility = frame.to_numpy() @ rng.normal(0, 0.25, (COLUMNS, CLASSES))
    frame["y"] = (utility + rng.gumbel(size=utility.shape)).argmax(axis=1)
    return frame, {"outcome": {"column": "y", "kind": "nominal"}}


def ordinal_table(rows: int) -> tuple[pd.DataFrame, Keys]:
    frame, eta = _predictors(rows)
    latent = eta + np.random.default_rng(2).logistic(size=rows)
    frame["y"] = np.digitize(latent, np.linspace(-2, 2, CLASSES - 1))
    return frame, {"outcome": {"column": "y", "kind": "ordinal"}}


def matched_table(rows: int) -> tuple[pd.DataFrame, Keys]:
    frame, eta = _predictors(rows)
    utility = (eta + np.random.default_rng(3).gumbel(size=rows)).reshape(-1, 5)
    frame["y"] = (utility == utility.max(axis=1, keepdims=True)).ravel() * 1
    frame["set"] = np.arange(rows) // 5
    return frame, {"outcome": "y", "matched": "set"}


def survey_table(rows: int) -> tuple[pd.DataFrame, Keys]:
    """Fifty strata of four units, each of which has its own risk."""
    rng, (frame, eta) = np.random.default_rng(4), _predictors(rows)
    unit = rng.integers(200, size=rows)
    frame["y"] = (eta + rng.normal(-1, 0.3, 200)[unit] + rng.logistic(size=rows) > 0) * 1
    frame["stratum"], frame["psu"] = np.divmod(unit, 4)
    frame["weight"] = rng.lognormal(6, 0.5, rows).round(2)
    weights = {"column": "weight", "kind": "sampling"}
    return frame, {"outcome": "y", "weights": weights, "strata": "stratum", "cluster": "psu"}


def incomplete_table(rows: int) -> tuple[pd.DataFrame, Keys]:
    """Eight columns lack a tenth of their values."""
    rng, (frame, eta) = np.random.default_rng(5), _predictors(rows)
    frame.iloc[:, :8] = frame.iloc[:, :8].mask(rng.random((rows, 8)) < 0.1)
    frame["y"] = (eta - 1 + rng.logistic(size=rows) > 0) * 1
    return frame, {"outcome": "y", "missing": {"kind": "multiple", "imputations": 20}}


def _answer(of: Study, design: Design, name: str) -> list[float]:
    """A fit, with its checks of rank and separation, and every standard error."""
    fitted = of.fit.procedure.family.fit(design)
    errors = fitted.estimates(of.spec.model).standard_errors(fitted.to_raw)
    return [fitted.finite_coefficients()[name], errors[fitted.names.index(name)]]


def _step(frame: pd.DataFrame, keys: Keys, name: str) -> Timing:
    """From a ready matrix or, with imputation, from the incomplete columns."""
    of = study(frame, **keys)
    procedure = of.fit.procedure
    with computing():
        if (imputer := procedure.imputer) is None:
            design = procedure.design(of.terms, of.train)
            return best_of(5, lambda: _answer(of, design, name))
        rows = of.split.train
        return best_of(
            2, lambda: _answer(of, procedure.design(of.terms, imputer.complete(rows)), name)
        )


def _reports(
    folder: Path, work: str, spec: Path, name: str, peer: str, theirs: Timing, tolerance: float
) -> Iterator[Contest]:
    """A report is hundreds of fits, so these have no target against the peer's one."""

    def answer(results: dict) -> list[float]:
        own = results["model"]["coefficients"][name]
        return [own["estimate"], own["se"]]

    def in_python() -> list[float]:
        analysis = analyze(spec)
        analysis.to_html()
        return answer(analysis.to_dict())

    out = folder / spec.stem
    seconds = logitreport("run", spec, "--format", "html", "--out", out).seconds
    command = Timing(seconds, answer(json.loads((out / "results.json").read_bytes())))
    for way, ours in (("Command", command), ("Python", best_of(1, in_python))):
        yield Contest(f"{way} to HTML: {work}", f"{peer}, one fit", ours, theirs, 0, tolerance)


@dataclass(frozen=True)
class Feature:
    task: str  # in families.R
    work: str
    table: Callable[[int], tuple[pd.DataFrame, Keys]]
    peer: str
    target: float = 10
    rows: int = 100_000
    tolerance: float = 1e-4
    compared: str = "x1"  # the coefficient that, with its standard error, is the answer

    def contests(self, folder: Path) -> Iterator[Contest]:
        for rows in (self.rows, SMALL_ROWS):
            (frame, keys), stem = self.table(rows), f"{self.task}-{rows}"
            path, work = folder / f"{stem}.csv", f"{self.work}, {rows:,} × {COLUMNS}"
            pyarrow.csv.write_csv(pa.Table.from_pandas(frame), path)
            theirs = r_peer(self.task, path, script="families.R")
            if rows == self.rows:
                ours = _step(frame, keys, self.compared)
                step = f"{work}, with standard errors"
                yield Contest(step, self.peer, ours, theirs, self.target, self.tolerance)
            spec = spec_file(folder, stem, {"data": str(path), **keys})
            yield from _reports(
                folder, work, spec, self.compared, self.peer, theirs, self.tolerance
            )


def nominal(folder: Path) -> Iterator[Contest]:
    from sklearn.linear_model import LogisticRegression

    feature = Feature(
        "nominal", "Five nominal classes", nominal_table, "nnet::multinom", 2, compared="1: x1"
    )
    frame, keys = nominal_table(feature.rows)
    x, y = frame.drop(columns="y").to_numpy(), frame.y.to_numpy()

    def peer(x: np.ndarray) -> float:
        slopes = LogisticRegression(C=np.inf).fit(x, y).coef_[:, 1]
        return slopes[1] - slopes[0]

    layouts = np.asfortranarray(x), np.ascontiguousarray(x)
    theirs = min((best_of(3, partial(peer, own)) for own in layouts), key=lambda t: t.seconds)
    ours = _step(frame, keys, feature.compared)
    yield Contest(
        f"{feature.work}, {feature.rows:,} × {COLUMNS}, with standard errors",
        "scikit-learn, no standard errors",
        Timing(ours.seconds, ours.answer[0]),
        theirs,
        feature.target,
        1e-2,
    )
    yield from feature.contests(folder)


def ordinal(folder: Path) -> Iterator[Contest]:
    return Feature("ordinal", "Five ordinal classes", ordinal_table, "ordinal::clm").contests(
        folder
    )


def matched(folder: Path) -> Iterator[Contest]:
    return Feature("matched", "Matched 1:4", matched_table, "survival::clogit").contests(folder)


def survey(folder: Path) -> Iterator[Contest]:
    return Feature("survey", "Stratified survey", survey_table, "survey::svyglm").contests(folder)


def imputation(folder: Path) -> Iterator[Contest]:
    """Each side draws its own tables, so the answers differ by chance."""
    work = "20 imputations of 10 rounds, pooled"
    feature = Feature("imputation", work, incomplete_table, "mice", rows=5000, tolerance=0.06)
    return feature.contests(folder)


BENCHMARKS = [nominal, ordinal, matched, survey, imputation]
