"""Any table with any spec gives a report, unless the job gives grounds to refuse it."""

import json
import os

import numpy as np
import pandas as pd
import pytest

from logitreport import InputError, analyze, load_model, monitor
from logitreport.spec.conflicts import SCORING_KEYS

METHODS = ["best_subset_aic", "best_subset_bic", "forward_aic", "backward_bic", "lasso"]
REBALANCERS = ["weights", "oversample", "undersample", "smote", "rose"]
THRESHOLDS = [0.3, "youden", "f1", {"sensitivity": 0.9}, {"specificity": 1}, {"cost_ratio": 4}]


def random_table(rng):
    n = int(rng.choice([8, 15, 40, 150, 400]))
    x = rng.normal(size=n)
    y = rng.random(n) < 1 / (1 + np.exp(-rng.choice([0, 1, 3, 50]) * x + rng.choice([0, 2])))
    numbers = {
        "x": x,
        "positive": np.exp(rng.normal(size=n) * rng.choice([0.1, 3])),
        "count": rng.poisson(rng.choice([0.05, 2]), n),
        "flag": (rng.random(n) < rng.choice([0.03, 0.5])) * 1,
        "huge": 2e7 + rng.integers(0, 50, n),
        "tiny": rng.normal(size=n) * 1e-9,
        "twice": 2 * x,
        "same": np.full(n, 3.3),
        "coded": np.where(rng.random(n) < 0.2, rng.choice([-9, 999], n), rng.integers(1, 30, n)),
    }
    levels = {
        "g": rng.choice(["a", "b", "<c>"], n, p=[0.6, 0.37, 0.03]),
        "items": rng.choice(["값", "$1 & $2"], n),
        "many": rng.choice([f"level {k}" for k in range(9)], n),
        "echo": np.where(y, "up", rng.choice(["up", "down"], n)),
    }
    frame = pd.DataFrame({"y": y * 1, **numbers, **levels})
    for name in rng.choice([*numbers, *levels], rng.integers(3)):
        frame[name] = frame[name].mask(rng.random(n) < 0.1)
    design = {"w": rng.integers(0, 5, n), "site": rng.integers(rng.choice([4, 30]), size=n)}
    design["grade"] = np.digitize(2 * y + rng.normal(size=n), [0.3, 1, 2][: rng.integers(2, 4)])
    design["region"] = design["site"] % 2
    extras = {"off": rng.normal(size=n), "old": rng.random(n) * rng.choice([1, 600])}
    return frame.assign(**design, **extras), list(numbers), list(levels)


def random_design(rng, chosen):
    """Takes out of `chosen` what the design rules out."""
    weights = chosen.get("weights", {}).get("kind")
    if weights == "frequency" and "missing" in chosen:
        chosen["missing"] = "impute"
    design = {"strata": "region"} if weights == "sampling" and rng.random() < 0.6 else {}
    if rng.random() < 0.35:
        kind = str(rng.choice(["nominal", "ordinal"]))
        for key in ("threshold", "output", *["offset"] * (kind == "nominal")):
            chosen.pop(key, None)
        chosen.get("compare", {}).pop("old", None)
        return design | {"outcome": {"column": "grade", "kind": kind}}
    if weights == "sampling":
        return design
    if rng.random() < 0.8:
        return {"outcome": {"column": "y", "population_rate": 0.05}} if rng.random() < 0.2 else {}
    for key in (*SCORING_KEYS, "weights", "cluster", "missing", "output", "checks"):
        chosen.pop(key, None)
    return {"matched": "site"}


def with_a_smooth_model(rng, chosen, plain, terms):
    if rng.random() < 0.4:
        chosen.setdefault("compare", {})["bent"] = {"estimator": "smooth"}
        return plain, terms
    for key in ("exposure", "selection", "rebalancing", "output", "missing"):
        chosen.pop(key, None)
    chosen["model"] = {"estimator": "smooth"}
    return plain, []


def with_weights_of_evidence(rng, chosen, plain, numbers):
    for key in ("exposure", "offset", "rebalancing", "output", "missing"):
        chosen.pop(key, None)
    cut = {"woe": numbers[0], "cuts": [0, 1]}
    listed = [cut, *({"woe": name} for name in plain if name != numbers[0])]
    if rng.random() < 0.25:
        return [*listed[:2], *(entry["woe"] for entry in listed[2:])]
    chosen.get("selection", {}).pop("refine", None)
    chosen["scorecard"] = {"cutoff": 480} if rng.random() < 0.5 else {"grade_cuts": [450, 900]}
    if rng.random() < 0.5:
        return listed
    chosen.pop("effects", None)
    chosen["predictors"] = None
    return []


def random_spec(rng, numbers, levels):
    def pick(options):
        return options[rng.integers(len(options))]

    def some(options, most):
        return [str(name) for name in rng.choice(options, rng.integers(1, most + 1), replace=False)]

    plain = some(numbers + levels, 4)
    terms = [
        {"square": pick(numbers)},
        {"log": "positive"},
        {"bins": pick(numbers), "cuts": [0, 1]},
        {"spline": pick(numbers), "knots": pick([3, 5])},
        {"interaction": [pick(numbers), pick(levels)]},
        {
            "interaction": [
                str(n) for n in rng.choice(numbers + levels[:2], pick([2, 3]), replace=False)
            ]
        },
    ]
    roles = dict(zip(["x", pick(["y", "color", "line"]), "facet"], plain, strict=False))
    methods = some(METHODS, 2)
    optional = {
        "missing": pick(["impute", {"kind": "multiple", "imputations": 5}]),
        "weights": {"column": "w", "kind": pick(["frequency", "sampling"])},
        "cluster": "site",
        "offset": "off",
        "language": "ko",
        "model": {"estimator": pick(["ml", "firth"]), "intervals": pick(["profile", "wald"])},
        "selection": {"methods": methods, "use": pick([*methods, "full"]), "refine": pick([0, 1])},
        "compare": {"rival": some(numbers + levels, 2), "old": {"score": "old"}},
        "validation": pick([{"test": 0.3}, {"test": 0.2, "validation": 0.2}, {"bootstrap": 5}]),
        "threshold": pick(THRESHOLDS),
        "rebalancing": {"methods": some(REBALANCERS, 2)},
        "effects": [
            roles | {"scale": pick(["probability", "odds", "log_odds"])},
            {"x": plain[0], "fitted": True},
        ],
        "subgroups": some(numbers + levels, 2),
        "output": {"primer": True},
        "checks": {"auc": {"min": 0.7}, "psi": {"max": 0.25}, "forbid": ["separation"]},
    }
    chosen = {key: value for key, value in optional.items() if rng.random() < 0.3}
    if rng.random() < 0.4:
        column = pick([name for name in numbers + levels if name != "same"])
        others = [name for name in numbers + levels if name != column]
        exposure = {"models": {"M": some(others, 2)}, "subgroups": some(others, 2)}
        chosen["exposure"] = {"column": column, "randomised": pick([0, 1]), **exposure}
        chosen.pop("validation", None)
    if rng.random() < 0.2:
        chosen["table_one"] = {"by": pick(numbers + levels)}
    chosen |= random_design(rng, chosen)
    if rng.random() < 0.3 and "matched" not in chosen and "grade" not in str(chosen):
        plain, terms = with_a_smooth_model(rng, chosen, plain, terms)
    elif rng.random() < 0.4 and "matched" not in chosen and "grade" not in str(chosen):
        plain, terms = with_weights_of_evidence(rng, chosen, plain, numbers), []
    return {
        "outcome": "y",
        "variables": {"coded": {"special_values": [-9, 999]}},
        "predictors": plain + [t for t in terms if rng.random() < 0.2],
        **chosen,
    }


def grounds_for_refusal(spec, frame):
    """What a refusal may say, given what is really wrong with this job."""
    rarer = min(frame.y.sum(), (1 - frame.y).sum())
    selection = spec.get("selection", {})
    by_criterion = selection.get("refine") or set(selection.get("methods", [])) - {"lasso"}
    few_sites = "cluster" in spec and frame.site.nunique() <= 4
    few_sets = "matched" in spec and len(frame) <= 40
    grounds = {
        "needs both events and non-events": rarer == 0 or len(frame) <= 15 or few_sets,
        "have the rarer outcome, too few": rarer < 6 or few_sites or few_sets,
        "can't all be estimated from": len(frame) <= 15 or few_sets,
        "apply with sampling weights": spec.get("weights", {}).get("kind") == "sampling"
        and by_criterion,
        "the same throughout each matched set": "matched" in spec and "exposure" in spec,
        "no set has both": "matched" in spec and frame.groupby("site").y.nunique().max() < 2,
        "have the class": "grade" in str(spec["outcome"]) and (len(frame) <= 40 or few_sites),
        "training clusters, and it needs 3": few_sites,
        "too few to impute": "multiple" in str(spec.get("missing")) and len(frame) <= 15,
        "can't be told from theirs": "exposure" in spec,
        "has no one effect": "exposure" in spec and "interaction" in str(spec["predictors"]),
        "is the same in every row": "exposure" in spec and len(frame) <= 40,
        "events have lower values of old": "compare" in spec
        and frame.old[frame.y == 1].mean() < frame.old[frame.y == 0].mean(),
    }
    return [words for words, holds in grounds.items() if holds]


@pytest.mark.parametrize("seed", range(int(os.environ.get("RANDOM_JOBS", 70))))
def test_a_report_or_a_refusal_with_grounds(seed, tmp_path):
    rng = np.random.default_rng(seed)
    frame, numbers, levels = random_table(rng)
    spec = random_spec(rng, numbers, levels)
    try:
        analysis = analyze(spec, frame, workers=1)
    except InputError as error:
        grounds = grounds_for_refusal(spec, frame)
        assert [p for p in error.problems if not any(words in p for words in grounds)] == []
        return
    json.dumps(analysis.to_dict(), allow_nan=False)
    assert "<c>" not in analysis.to_html()
    if "matched" in spec:
        return
    analysis.save(tmp_path, [])
    (saved,) = tmp_path.glob("model*.json")
    assert (
        load_model(saved)
        .predict(frame)
        .filter(like="probability")
        .stack()
        .dropna()
        .between(0, 1)
        .all()
    )
    assert "</html>" in monitor(analysis.model, frame, "site").to_html()
