"""Times logitreport beside its peers, checks that the answers agree, and prints the ratios.

Usage: python3 dev.py benchmark [NAME ...]
Names are those of the functions in TABLES; the default is all.
"""

import json
import shutil
import sys
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path

import families
import learners
import numpy as np
import pandas as pd
from contest import Contest, spec_file, study
from measure import (
    ATTRITION,
    DATA,
    HERE,
    Timing,
    best_of,
    logitreport,
    r_peer,
    rscript,
    simulated,
    simulated_csv,
)
from scaling import cliffs, growth, sources
from shapes import JOBS, public, shapes

from logitreport import analyze
from logitreport.model.fitting import fit_design
from logitreport.model.selection import Selector
from logitreport.parallel import computing
from logitreport.sections.evaluation import bootstrap as bootstrap_section
from logitreport.sections.study.study import Study
from logitreport.stats.fitting.binomial import Binomial
from logitreport.stats.fitting.newton import fit as newton_fit

STEPWISE = ["forward_aic", "backward_aic", "forward_bic", "backward_bic"]


def selector(of: Study) -> Selector:
    procedure = of.fit.procedure
    return procedure.selector(procedure.design(of.terms, of.train))


def reports(folder: Path) -> Iterator[Contest]:
    shutil.copy(HERE / "report.Rmd", folder)
    selection = {"methods": [*STEPWISE, "lasso"], "use": "backward_bic"}
    rebalancing = {"methods": ["weights", "oversample", "undersample", "smote", "rose"]}
    for name, outcome, event, keys in (
        ("mroz", "lfp", "yes", {"exclude": ["fold"], "selection": selection}),
        ("hmda", "deny", "yes", {"selection": selection, "rebalancing": rebalancing}),
        ("caravan", "Purchase", "Yes", {"model": {"estimator": "ml"}, "threshold": "youden",
                                        "rebalancing": {"methods": rebalancing["methods"][:4]}}),
    ):  # fmt: skip
        data, large = DATA / f"{name}.csv", name == "caravan"
        spec = spec_file(
            folder,
            name,
            {"data": str(data), "outcome": outcome, "validation": {"column": "sample"}, **keys},
        )
        flags = "selection" in keys, "rebalancing" in keys
        theirs = rscript("report", data, outcome, event, *flags, folder, repeats=1 if large else 3)
        html = logitreport("run", spec, "--format", "html", repeats=3)
        yield Contest(f"Command to HTML: {name}", "R Markdown", html, theirs, 5 if large else 2)
        if not large:
            both = logitreport("run", spec, repeats=3)
            yield Contest(
                f"Command to HTML and PDF: {name}", "R Markdown, HTML alone", both, theirs, 1
            )
        python = best_of(2, lambda spec=spec: analyze(spec).to_html())
        yield Contest(
            f"Python to HTML, once imported: {name}",
            "R Markdown",
            python,
            theirs,
            5 if large else 2,
        )


def fit(_: Path) -> Iterator[Contest]:
    from glum import GeneralizedLinearRegressor
    from sklearn.linear_model import LogisticRegression
    from statsmodels.api import Logit

    x, y = simulated(1_000_000, 50)
    with_intercept = np.vstack([np.ones(len(y)), x.T]).T

    def ours() -> np.ndarray:
        with computing():
            fitted = newton_fit(Binomial(with_intercept, y, np.ones(len(y))))
            return np.array([fitted.beta, np.sqrt(fitted.covariance.diagonal())])[0, 2:4]

    def glum() -> np.ndarray:
        model = GeneralizedLinearRegressor(family="binomial", alpha=0, robust=False)
        return model.fit(x, y, store_covariance_matrix=True).coef_[1:3]

    by_rows = np.ascontiguousarray(x)
    peers = {
        "scikit-learn, no standard errors": min(
            (
                best_of(3, lambda x=layout: LogisticRegression(C=np.inf).fit(x, y).coef_[0, 1:3])
                for layout in (x, by_rows)
            ),
            key=lambda timing: timing.seconds,
        ),
        "glum": best_of(1, glum),
        "statsmodels": best_of(1, lambda: Logit(y, with_intercept).fit(disp=0).params[2:4]),
    }
    timing = best_of(3, ours)
    for name, theirs in peers.items():
        yield Contest("Fit with standard errors, 1,000,000 × 50", name, timing, theirs, 2, 1e-2)


def subsets(_: Path) -> Iterator[Contest]:
    numeric = list(pd.read_csv(ATTRITION).select_dtypes("number"))[:15]
    prepared = study(ATTRITION, "Attrition", predictors=numeric)
    with computing():
        ours = best_of(5, lambda: selector(prepared).choose("best_subset_aic").criterion)
    yield Contest(
        "Best subset by AIC, 15 columns",
        "glm on every subset",
        ours,
        r_peer("subsets", ATTRITION),
        1000,
        1e-7,
    )


def forward(_: Path) -> Iterator[Contest]:
    prepared = study(DATA / "caravan.csv", "Purchase", exclude="sample")
    with computing():
        ours = best_of(3, lambda: selector(prepared).choose("forward_aic").criterion)
    yield Contest(
        "Forward AIC, all of Caravan",
        "MASS::stepAIC",
        ours,
        r_peer("forward", DATA / "caravan.csv"),
        100,
        1e-6,
    )


def _intervals(estimator: str) -> Timing:
    prepared = study(ATTRITION, "Attrition")
    design = selector(prepared).design

    def work() -> list[float]:
        fitted = fit_design(design, estimator)
        age = fitted.inference(prepared.spec.model).estimates(fitted.to_raw)[1]
        return [age.low, age.high]

    with computing():
        return best_of(3, work)


def profile(_: Path) -> Iterator[Contest]:
    yield Contest(
        "Profile intervals, full attrition model",
        "confint",
        _intervals("ml"),
        r_peer("profile", ATTRITION),
        10,
        1e-3,
    )


def firth(_: Path) -> Iterator[Contest]:
    yield Contest(
        "Firth with profile intervals, the same",
        "logistf",
        _intervals("firth"),
        r_peer("firth", ATTRITION),
        5,
        1e-3,
    )


def lasso(folder: Path) -> Iterator[Contest]:
    for name, path, outcome, event, target in (
        ("Caravan", DATA / "caravan.csv", "Purchase", "Yes", 3),
        ("100,000 × 50", simulated_csv(folder, 100_000, 50), "y", "1", 2),
    ):
        frame = pd.read_csv(path).drop(columns="sample", errors="ignore")
        frame["fold"] = np.arange(len(frame)) % 10
        prepared = study(frame, outcome, selection={"lasso": {"fold_column": "fold"}})

        def work(prepared: Study = prepared) -> float:
            found = selector(prepared).choose("lasso").lasso
            return found.path.penalties[found.chosen]

        with computing():
            ours = best_of(1, work)
        yield Contest(
            f"10-fold lasso, {name}",
            "cv.glmnet",
            ours,
            r_peer("lasso", path, outcome, event),
            target,
            1e-4,
        )


def bootstrap(_: Path) -> Iterator[Contest]:
    prepared = study(DATA / "hmda.csv", "deny", exclude="sample", validation={"bootstrap": 200})
    with computing():
        ours = best_of(3, lambda: bootstrap_section.compute(prepared).metrics["auc"].corrected)
    yield Contest(
        "200 bootstrap validations, HMDA",
        "rms::validate",
        ours,
        r_peer("bootstrap", DATA / "hmda.csv"),
        10,
        5e-3,
    )


def million(folder: Path) -> Iterator[Contest]:
    path = simulated_csv(folder, 1_000_000, 50)
    spec = spec_file(folder, "million", {"data": str(path), "outcome": "y"})
    theirs = min((r_peer("glm", path) for _ in range(3)), key=lambda timing: timing.seconds)
    peer = f"read.csv and one glm, {theirs.gigabytes:.1f} GB"
    for name, (work, arguments) in {
        "spec": ("Default report (HTML and PDF), 1,000,000 × 50 CSV", [spec]),
        "bare": ("The same without a spec, which adds backward BIC", [path, "--outcome", "y"]),
    }.items():
        run = logitreport("run", *arguments, "--out", folder / name, repeats=2)
        results = json.loads((folder / name / "results.json").read_bytes())
        ours = Timing(run.seconds, results["model"]["deviance"])
        yield Contest(f"{work}, {run.gigabytes:.1f} GB", peer, ours, theirs, 2, 1e-8)


TABLES = {
    "| Work | logitreport | Peer | Peer's time | Ratio | Target | Answers |": [
        reports, fit, subsets, forward, profile, firth, lasso, bootstrap, million,
        *families.BENCHMARKS, *learners.BENCHMARKS,
    ],
    "| Work | Time | Peak memory | Note |": [growth, sources, cliffs, public],
    "| " + " | ".join(["Table", *JOBS]) + " |": [shapes],
}  # fmt: skip


def main() -> None:
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        for header, benchmarks in TABLES.items():
            print(f"\n{header}\n" + "|---" * (header.count("|") - 1) + "|")
            for benchmark in (
                b for b in benchmarks if b.__name__ in (sys.argv[1:] or [b.__name__])
            ):
                try:
                    for row in benchmark(Path(folder)):
                        print(row, flush=True)
                except (RuntimeError, FileNotFoundError) as error:
                    print(f"| {benchmark.__name__}: not run ({' '.join(str(error).split())}) |")


if __name__ == "__main__":
    main()
