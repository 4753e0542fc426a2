"""Scorecards: their bins against a full search, their points against statsmodels, and honesty."""

import json
from itertools import combinations, pairwise

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from support import codes, command, results_in, simulated, text_of

from logitreport import InputError, analyze, load_model
from logitreport.stats import binning, cuts

CARD = {"outcome": "y", "scorecard": {}, "validation": {"folds": 3}}


def loans(seed=0, rows=3000):
    rng, frame = np.random.default_rng(seed), simulated(seed, rows)
    age = rng.integers(18, 80, rows)
    risk = -2 + frame.a + ((age - 45) / 22) ** 2 - 0.9 * (frame.g == "west")
    turn = np.arange(rows)
    return frame.assign(
        y=(rng.logistic(size=rows) < risk + (turn % 10 == 0)) * 1,
        age=np.where(turn % 25 == 1, 999, age),
        a=frame.a.mask(turn % 10 == 0),
    )


CODED = {"variables": {"age": {"special_values": [999]}}}
FIXED = {"predictors": [{"woe": "a", "cuts": [-1, 0.5]}, {"woe": "age", "cuts": [30, 60]}]} | CODED


def turns(rates):
    return sum(a * b < 0 for a, b in pairwise(np.diff(rates)))


@pytest.mark.parametrize("shape", ["auto", "monotone", "increasing", "decreasing", "free"])
@pytest.mark.parametrize("seed", range(6))
def test_the_bins_are_the_best_of_a_full_search(seed, shape):
    rng = np.random.default_rng(seed)
    totals = rng.integers(5, 120, 9) * 1.0
    events = rng.binomial(totals.astype(int), rng.uniform(0.1, 0.6, 9)) * 1.0

    def worth(edges):
        hits, size = (np.add.reduceat(own, [0, *edges]) for own in (events, totals))
        steps, bends = np.diff(hits / size), turns(hits / size)
        allowed = {"auto": bends <= 1, "monotone": not bends, "free": True}
        allowed |= {"increasing": (steps >= 0).all(), "decreasing": (steps <= 0).all()}
        if size.min() < 40 or not allowed[shape]:
            return -np.inf
        cost = (binning.FREE_BIN_COST if shape == "free" else binning.BIN_COST) * len(size)
        cost += binning.TURN_COST * bends * (shape == "auto")
        return -(size * stats.bernoulli(hits / size).entropy()).sum() - cost

    best = max(worth(own) for k in range(9) for own in combinations(range(1, 9), k))
    cells = np.column_stack([totals - events, events])
    longer = np.tile(cells, (2, 1))  # solved beside it, so that it is padded
    columns = [binning.FineClasses(own, shape) for own in (longer, cells)]
    assert worth(binning.best_edges(columns, 40)[1]) == pytest.approx(best)


@pytest.mark.parametrize(
    ("above", "up_to", "wanted"),
    [(2, 3, 3), (1234, 1789, 1500), (0.381, 0.412, 0.4), (-3, 2, 0), (-0.27, -0.22, -0.25)],
)
def test_round_numbers(above, up_to, wanted):
    assert cuts.round_number(above, up_to) == wanted


def test_weights_of_evidence_and_points_are_the_textbooks():
    frame = loans()
    analysis = analyze(
        CARD | FIXED | {"scorecard": {"points": 500, "odds": 20, "double": 40}}, frame
    )
    groups = {
        "a": np.where(frame.a.isna(), 3, np.digitize(frame.a, [-1, 0.5])),
        "age": np.digitize(frame.age, [30, 60, 999]),
    }
    shares = {name: pd.crosstab(own, frame.y, normalize="columns") for name, own in groups.items()}
    woe = {name: np.log(own[0] / own[1]).to_numpy() for name, own in shares.items()}
    x = pd.DataFrame({name: woe[name][own] for name, own in groups.items()})
    fit, factor, total = sm.Logit(frame.y, sm.add_constant(x)).fit(disp=0), 40 / np.log(2), 0
    for name, own in analysis.results.scorecard.characteristics.items():
        share = (500 - factor * (np.log(20) + fit.params.const)) / 2
        points = np.round(share - factor * fit.params[name] * woe[name])
        assert [b.woe for b in own.bins] == pytest.approx(woe[name])
        assert [b.points for b in own.bins] == points.tolist()
        assert own.information_value == pytest.approx(
            (shares[name][0] - shares[name][1]) @ woe[name]
        )
        assert own.bins[-1].label == {"a": "missing", "age": "999"}[name]
        total += points[groups[name]]
    scored = analysis.model.predict(frame)
    assert scored.probability.to_numpy() == pytest.approx(fit.predict())
    assert scored.score.tolist() == total.tolist()


def test_default_characteristics_have_scikit_learns_ridge():
    frame = loans(2, 600)
    model = analyze(CARD | CODED, frame).model
    columns = {"a": frame.a.to_numpy(), "b": frame.b.to_numpy(), "age": frame.age.to_numpy() * 1.0}
    columns["g"] = pd.Categorical(frame.g, model.variables["g"].levels).codes
    x = np.column_stack(
        [
            own.binning.lookup(columns[own.variable], own.binning.woe)
            / np.sqrt(2 + len(own.binning.woe))
            for own in model.encoding.codings
        ]
    )
    wanted = LogisticRegression(tol=1e-10).fit(x, frame.y).predict_proba(x)[:, 1]
    assert model.predict(frame).probability.to_numpy() == pytest.approx(wanted, abs=1e-5)


def test_a_bin_without_events_has_a_half_added_and_an_empty_one_is_neutral():
    frame = loans().assign(y=lambda own: own.y * (own.b < 2))
    keys = {"predictors": [{"woe": "b", "cuts": [2, 50]}]}
    _, pure, empty = analyze(CARD | keys, frame).results.scorecard.characteristics["b"].bins
    bads = frame.y.sum()
    assert pure.woe == pytest.approx(np.log((pure.n + 0.5) / (len(frame) - bads) / (0.5 / bads)))
    assert (empty.n, empty.woe) == (0, 0)


@pytest.mark.parametrize("seed", range(3))
def test_learned_bins_are_large_round_and_turn_only_where_the_truth_does(seed):
    card = analyze(CARD | CODED, loans(seed)).results.scorecard
    assert {*card.characteristics} >= {"a", "age", "g"}
    assert card.dropped["b"].reason in ("weak", "one_bin")
    for name, wanted in (("a", 0), ("age", 1)):
        *ranges, absent = card.characteristics[name].bins
        assert turns([own.bad_rate for own in ranges]) == wanted
        assert min(own.share for own in ranges) >= 0.05
        assert max(len(own.label) for own in ranges) <= len("-0.65–<-0.55")
        assert absent.label in ("missing", "999")


@pytest.mark.parametrize("rule", [True, "increasing", "decreasing"])
def test_monotonic_forbids_the_turn(rule):
    keys = {"predictors": [{"woe": "age", "monotonic": rule}]} | CODED
    bins = analyze(CARD | keys, loans()).results.scorecard.characteristics["age"].bins[:-1]
    directions = {*np.sign(np.diff([own.bad_rate for own in bins]))}
    assert directions == {"increasing": {1}, "decreasing": {-1}}.get(
        rule, {directions.copy().pop()}
    )


def test_pure_noise_scores_as_chance_though_it_fits_its_own_rows():
    aucs = []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        frame = pd.DataFrame(rng.normal(size=(400, 25))).add_prefix("x")
        frame = frame.assign(
            town=rng.choice([*"abcdefghijklmnopqrst"], 400), y=rng.integers(2, size=400)
        )
        found = analyze(CARD, frame).results.evaluation
        aucs.append([found[own].metrics["auc"].value for own in ("train", "cross_validation")])
    own, held_out = np.mean(aucs, axis=0)
    assert (own > 0.65, abs(held_out - 0.5) < 0.04) == (True, True)


def test_no_test_rows_outcome_reaches_the_card_and_its_tables_are_those_of_predict():
    frame = loans().assign(sample=["train", "train", "test"] * 1000)
    flipped = frame.assign(y=frame.y.where(frame["sample"] == "train", 1 - frame.y))
    spec = CARD | CODED | {"validation": {"column": "sample"}}
    analysis = analyze(spec, frame)
    assert analysis.model.card == analyze(spec, flipped).model.card
    card, test = (
        analysis.results.scorecard,
        analysis.model.predict(frame[frame["sample"] == "test"]),
    )
    by_grade = test.groupby("grade").y.agg(["size", "sum"])
    assert [[own.n, own.events] for own in card.grades] == by_grade.to_numpy().tolist()
    assert test.groupby("grade").score.min().is_monotonic_decreasing
    for own in card.cutoffs:
        approved = test.score >= own.score
        assert (own.approval_rate, own.bad_rate) == pytest.approx(
            (approved.mean(), test.y[approved].mean())
        )
    gini = 2 * roc_auc_score(test.y, test.probability) - 1
    ks = stats.ks_2samp(*(test.probability[test.y == k] for k in (0, 1))).statistic
    assert (card.samples["test"].gini.value, card.samples["test"].ks) == pytest.approx((gini, ks))


def test_counts_give_the_card_of_the_expanded_rows():
    frame = loans(1, 900).assign(w=np.arange(900) % 3 + 1)
    counted = analyze(CARD | CODED | {"weights": {"column": "w", "kind": "frequency"}}, frame)
    expanded = analyze(CARD | CODED, frame.loc[frame.index.repeat(frame.w)].drop(columns="w"))
    assert counted.model.card.points == expanded.model.card.points
    assert counted.model.card.grade_floors == expanded.model.card.grade_floors


def test_a_population_rate_moves_the_scores_and_the_rates_but_not_the_evidence():
    frame, outcome = loans(), {"column": "y", "population_rate": 0.03}
    plain, rare = (analyze(CARD | FIXED | own, frame) for own in ({}, {"outcome": outcome}))
    before, after = (own.results.scorecard.characteristics["a"].bins for own in (plain, rare))
    assert [own.woe for own in after] == pytest.approx([own.woe for own in before])
    assert sum(own.share * own.bad_rate for own in after) == pytest.approx(0.03)
    shift = 20 * np.log2(frame.y.mean() / (1 - frame.y.mean()) / (0.03 / 0.97))
    gains = rare.model.predict(frame).score - plain.model.predict(frame).score
    assert gains.between(shift - 2, shift + 2).all()


def test_a_wrong_sign_is_dropped_by_default_and_named_when_listed():
    rng = np.random.default_rng(0)
    a = rng.normal(size=6000)
    echo = a + rng.normal(0, 0.7, 6000)
    frame = pd.DataFrame({"a": a, "echo": echo, "y": (rng.logistic(size=6000) < 2 * a - echo) * 1})
    dropped = analyze(CARD, frame).results.scorecard.dropped["echo"]
    assert (dropped.reason, dropped.overlaps) == ("wrong_sign", "a")
    assert ("wrong_sign", "echo") in codes(analyze(CARD | {"predictors": ["a", "echo"]}, frame))


def test_a_few_blanks_join_a_bin_and_what_training_lacked_is_not_scored(tmp_path):
    frame = loans().assign(a=lambda own: own.a.fillna(0).mask(own.index < 2))
    analysis = analyze(CARD | CODED, frame)
    assert (
        sum(
            "missing" in own.members[1:]
            for own in analysis.results.scorecard.characteristics["a"].bins
        )
        == 1
    )
    analysis.save(tmp_path, [])
    new = frame[:3].assign(g=["west", "west", "nowhere"], age=[40, None, 40])
    scored = load_model(tmp_path).predict(new)
    assert scored[["score", "grade", "probability"]].isna().sum(axis=1).tolist() == [0, 3, 3]
    assert load_model(tmp_path).predict(new.assign(grade="A")).card_grade[0] == scored.grade[0]
    stored = json.loads((tmp_path / "model.json").read_text("utf-8"))
    stored["card"]["points"]["a"].pop()
    (tmp_path / "model.json").write_text(json.dumps(stored), "utf-8")
    with pytest.raises(InputError, match="don't go with its bins"):
        load_model(tmp_path)


def test_a_column_that_marks_only_some_bad_rows_is_a_leak():
    frame = loans().assign(recovered=lambda own: own.y * (own.index % 3 == 0))
    leaky, sound = (analyze(CARD | CODED, own) for own in (frame, loans()))
    assert "A bin of recovered holds almost only bad rows" in text_of(leaky)
    assert "leakage" not in dict(codes(sound))


def test_a_card_without_characteristics_says_so():
    frame = loans(0, 400).assign(rare=lambda own: own.index < 4)
    analysis = analyze(CARD | {"predictors": ["rare"]}, frame)
    assert "No characteristic stayed" in text_of(analysis, ".answer")
    assert analysis.model.predict(frame).score.nunique() == 1


def test_a_cutoff_is_the_threshold_and_exports_avoid_the_tables_own_grade():
    frame = loans().assign(grade="A")
    analysis = analyze(CARD | FIXED | {"scorecard": {"cutoff": 520}}, frame)
    scored = analysis.model.predict(frame).query("abs(score - 520) > 2")
    assert ((scored.predicted == "1") == (scored.score < 520)).all()
    assert "AS card_grade" in analysis.model.export("sql", table="t")


def test_a_grades_interval_under_a_population_rate_is_near_that_of_its_log_odds():
    spec = CARD | FIXED | {"outcome": {"column": "y", "population_rate": 0.03}}
    own = analyze(spec, loans()).results.scorecard.grades[-1]
    width = 2 * 1.96 * np.sqrt(1 / own.events + 1 / (own.n - own.events))
    assert np.log(own.high / (1 - own.high) / own.low * (1 - own.low)) == pytest.approx(
        width, rel=0.2
    )


def test_the_command_and_page_one(tmp_path):
    loans().rename(columns={"g": "Marital_Status"}).to_csv(tmp_path / "t.csv", index=False)
    asked = "--outcome", "y", "--for", "scorecard", "--format", "html", "--out", tmp_path / "out"
    assert (
        command("run", tmp_path / "t.csv", *asked, "--set", "scorecard.cutoff=500").returncode == 0
    )
    results = results_in(tmp_path / "out")
    assert results["scorecard"]["cutoff"]["score"] == 500
    assert {own["code"] for own in results["findings"]} >= {"protected_characteristic"}
    assert "A cut-off of 500 would approve" in (tmp_path / "out" / "report.html").read_text("utf-8")


def test_in_an_ordinary_model_its_tests_are_disowned():
    analysis = analyze({"outcome": "y", "predictors": [{"woe": "g"}, "b"]}, loans())
    assert (analysis.model.card, "p-values too small" in text_of(analysis)) == (None, True)


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"predictors": [{"log": "age"}]}, "a scorecard bins its predictors"),
        ({"predictors": ["a", {"woe": "a"}]}, "can't be in another term"),
        ({"predictors": [{"woe": "g", "cuts": [1]}]}, "can't be cut"),
        ({"predictors": [{"woe": "a", "cuts": [1], "monotonic": True}]}, "goes with learned"),
        ({"exposure": "a"}, "scorecard can't be combined with exposure"),
        ({"missing": "multiple"}, "can't be combined with missing: multiple"),
        ({"scorecard": {"grades": 5, "grade_cuts": [500]}}, "remove grades"),
    ],
)
def test_refusals(keys, said):
    with pytest.raises(InputError, match=said):
        analyze(CARD | CODED | keys, loans(0, 300))
