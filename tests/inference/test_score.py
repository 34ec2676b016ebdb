"""`score`, and the interval, comparison and subgroups of an evaluation."""

import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import RepeatedKFold
from sklearn.tree import DecisionTreeRegressor

import geval
from geval import confidence_interval, evaluate, score
from geval._core.inference.exact import paired_limits, sign_test
from geval.datasets import load_hospitals
from geval.simulate import related_rows

rng = np.random.default_rng(0)
N = 120
X, GROUPS, TIME = rng.normal(size=(N, 2)), np.arange(N) % 12, np.arange(N)
Y, ZERO = X[:, 0] + rng.normal(size=N), np.zeros(N)
LABELS, CHANCE = np.where(Y > 0, "yes", "no"), stats.norm.cdf(X[:, 0])


def codes(result):
    return {finding.code for finding in result.findings}


def test_a_small_survey():
    structure = {"groups": [1, 1, 2, 2] * 2, "strata": list("aaaabbbb"), "nested": True}
    result = score([1, 2, 3, 0, 1, 1, 2, 2], [0] * 8, weights=[1, 1, 2, 2, 3, 3, 1, 1], **structure)
    found = result.interval("mse")
    assert (found.estimate, found.standard_error) == pytest.approx((2.6429, 1.0535), abs=5e-5)
    assert (found.degrees_of_freedom, found.n_units) == (2, 4)


def test_two_classifiers_get_the_exact_test():
    truth = np.arange(30) % 2
    a, b = (np.where(np.isin(np.arange(30), w), 1 - truth, truth) for w in ([8, 9], [*range(8), 9]))
    found = score(truth, a).compare(score(truth, b))
    assert (found.method, found.difference) == ("exact", pytest.approx(-7 / 30))
    assert found.p_value == pytest.approx(stats.binomtest(8, 9).pvalue) == 0.0390625
    assert found.high < 0
    grouped = [score(truth, each, groups=np.arange(30) // 2) for each in (a, b)]
    assert grouped[0].compare(grouped[1]).method == "unit_t"


@pytest.mark.parametrize("n", [5, 40])
def test_the_exact_interval_covers_and_agrees_with_the_test(n):
    counts = np.array([(w, k, n - w - k) for w in range(n + 1) for k in range(n + 1 - w)])
    low, high = np.transpose([paired_limits(w, k, n, 0.95) for w, k, _ in counts])
    rejects = np.array([sign_test(w, k) < 0.05 for w, k, _ in counts])
    assert np.array_equal(rejects, (low > 0) | (high < 0))
    for win, loss in [(0.02, 0.02), (0.1, 0), (0.2, 0.05), (0.4, 0.3), (0.9, 0.05)]:
        chances = stats.multinomial.pmf(counts, n, [win, loss, 1 - win - loss])
        assert chances @ ((low <= win - loss) & (win - loss <= high)) >= 0.95


@pytest.mark.parametrize("n_errors", [0, 3, 20])
def test_a_count_of_errors_gets_wilsons_interval(n_errors):
    found = score([1] * 20, np.arange(20) >= n_errors).interval()
    expected = stats.binomtest(n_errors, 20).proportion_ci(method="wilson")
    assert (found.low, found.high) == pytest.approx(expected)


def test_perfect_scores_keep_a_width():
    assert score(LABELS, LABELS, groups=GROUPS).interval().high > 0.25
    assert 0.8 < score(LABELS, decision=Y).interval("roc_auc").low < 0.99


def test_a_difference_of_fixed_models_is_the_paired_t_test():
    found = score(Y, X[:, 0]).compare(score(Y, ZERO), level=0.9)
    expected = stats.ttest_rel((Y - X[:, 0]) ** 2, Y**2)
    assert found.p_value == pytest.approx(expected.pvalue)
    assert (found.low, found.high) == pytest.approx(expected.confidence_interval(0.9))


def test_nested_groups_count_by_the_outermost():
    wards = pd.DataFrame({"hospital": GROUPS, "ward": TIME // 60})
    found = score(Y, ZERO, groups=wards, nested=True).interval()
    assert found.standard_error == pytest.approx(stats.sem((Y**2).reshape(10, 12).mean(axis=0)))
    assert (found.units, found.degrees_of_freedom) == ("12 groups of 'hospital'", 11)


def test_crossed_groups_get_the_two_way_variance():
    users, items = GROUPS, TIME // 12
    losses = 9 + rng.normal(size=12)[users] + rng.normal(size=10)[items] + rng.normal(size=N)
    by_user, by_item = (stats.sem(pd.Series(losses).groupby(g).mean()) for g in (users, items))
    found = score(losses, ZERO, groups=np.column_stack([users, items])).interval("mae")
    assert found.standard_error**2 == pytest.approx(
        by_user**2 + by_item**2 - stats.sem(losses) ** 2
    )
    assert found.degrees_of_freedom == 9


def test_repeats_add_no_false_precision():
    fixed, cvs = DummyRegressor(strategy="constant", constant=0), [1, 20]
    once, often = (
        evaluate(fixed, X, Y, cv=RepeatedKFold(n_splits=5, n_repeats=n)).interval() for n in cvs
    )
    assert (once.low, once.high) == pytest.approx((often.low, often.high))


@pytest.mark.parametrize(
    "structure", [{"time": TIME}, {"coords": X}, {"coords": X, "lonlat": True}]
)
def test_blocks_do_not_depend_on_the_order_of_the_rows(structure):
    order = rng.permutation(N)
    shuffled = {
        name: value[order] if name != "lonlat" else value for name, value in structure.items()
    }
    a, b = score(Y, ZERO, **structure).interval(), score(Y[order], ZERO, **shuffled).interval()
    assert (a.low, a.high) == pytest.approx((b.low, b.high))
    assert a.units.startswith("7 blocks of")


def test_blocks_of_time_are_longer_than_the_horizon():
    days = pd.date_range("2020-01-01", periods=N)
    assert score(Y, ZERO, time=days, horizon="6D").interval().n_units == 5


def test_one_period_falls_back_on_the_groups_and_says_so():
    found = evaluate(LinearRegression(), X, Y, groups=GROUPS, time=TIME // 60).interval()
    assert found.units == "12 groups"
    assert "few_periods" in codes(found)


def test_a_trend_points_to_the_forecast():
    steady, growing = (
        score(Y + 5 + slope * TIME, ZERO, time=TIME).interval() for slope in (0, 0.1)
    )
    assert "error_trend" in codes(growing) - codes(steady)


def test_a_small_class_is_named_for_the_scores_that_rest_on_it():
    rare, common = (score(cut < Y, proba=CHANCE) for cut in (1.5, 0))
    assert codes(rare.interval("roc_auc")) == {"rare_classes"}
    assert codes(rare.interval("brier")) == codes(common.interval("roc_auc")) == set()


def test_models_on_far_fewer_rows_do_not_stand_for_the_final_one():
    assert "fitted to all" in evaluate(LinearRegression(), X, Y).interval().covers
    assert "fitted to 50% of" in evaluate(LinearRegression(), X, Y, cv=2).interval().covers


def test_a_subgroup_in_time_gets_blocks_of_its_own():
    table = score(Y, ZERO, time=TIME, weights=1 + CHANCE).by(TIME < 30)
    alone = score(Y[:30], ZERO[:30], time=TIME[:30], weights=1 + CHANCE[:30]).interval()
    assert table.loc[True].tolist() == pytest.approx([30, alone.estimate, alone.low, alone.high])


@pytest.mark.parametrize(
    ("code", "weak", "sound"),
    [
        ("few_units", {"groups": np.minimum(TIME, 30)}, {"groups": GROUPS}),
        (
            "few_units",
            {"groups": GROUPS, "strata": GROUPS % 2},
            {"strata": GROUPS % 2},
        ),
        ("few_units", {"coords": X}, {"coords": X, "groups": GROUPS, "new": "groups"}),
    ],
)
def test_structures_that_cover_too_little_are_named(code, weak, sound):
    assert code in codes(score(Y, ZERO, **weak).interval()) - codes(
        score(Y, ZERO, **sound).interval()
    )


def test_a_width_that_depends_on_the_seed_is_named():
    def times_named(model, kind, n_data_sets):
        samples = (related_rows(kind, 200, n_units=10, random_state=s) for s in range(n_data_sets))
        found = (
            confidence_interval(model, d.X, d.y, random_state=0, **d.structure) for d in samples
        )
        return sum("luck_of_the_splits" in codes(one) for one in found)

    assert times_named(DecisionTreeRegressor(), "clusters", 6) >= 1
    assert times_named(LinearRegression(), "crossed", 1) == 1
    assert times_named(LinearRegression(), "rows", 2) == 0


def test_a_heavy_tail_is_named():
    quantiles = np.linspace(0, 1, 402)[1:-1]
    normal, heavy = (score(stats.t.ppf(quantiles, df), np.zeros(400)) for df in (1000, 3))
    for metric in ("mse", "rmse", "r2"):
        assert "heavy_tails" in codes(heavy.interval(metric)) - codes(normal.interval(metric))
    assert "heavy_tails" not in codes(heavy.interval("mae"))


def test_hospitals_get_a_steady_interval_like_a_cluster_bootstraps():
    stays = load_hospitals()
    columns = ["age_80_or_more", "white", "hmo_member", "urgent", "emergency"]

    def interval(n_hospitals, seed):
        kept = stays[stays["hospital"].isin(stays["hospital"].unique()[:n_hospitals])]
        options = {"metric": "roc_auc", "groups": kept["hospital"], "random_state": seed}
        found = confidence_interval(
            LogisticRegression(), kept[columns].to_numpy(), kept["died"], **options
        )
        return found.low, found.high

    for seed in range(3):
        low, high = interval(54, seed)
        # The bootstrap of one CV's predictions gives 0.555 to 0.610, with no allowance for fitting.
        assert 0.54 < low < 0.555 < 0.610 < high < 0.625
    assert np.diff(interval(54, 0)) < np.diff(interval(18, 0)) < np.diff(interval(4, 0))


def test_every_form_of_probabilities_gives_the_same_score():
    both = np.column_stack([1 - CHANCE, CHANCE])
    forms = [
        {"proba": CHANCE},
        {"proba": both.tolist()},
        {"proba": pd.DataFrame({"yes": CHANCE, "no": 1 - CHANCE})},
        {"proba": both[:, ::-1], "classes": ["yes", "no"]},
        {"proba": np.column_stack([both, ZERO]), "classes": ["no", "yes", "unseen"]},
    ]
    expected = [log_loss(LABELS, both), np.mean((CHANCE > 0.5) != (Y > 0))]
    for form in forms:
        found = score(LABELS, metrics=["log_loss", "error_rate"], **form)
        assert found.scores.tolist() == pytest.approx(expected)
    assert "a fitted model, on 120 rows" in repr(found)
    assert score([1, 1], proba=[0.9, 0.2]).estimate == 0.5


def test_inside_one_group_the_rows_are_the_units():
    table = score(Y, ZERO, groups=np.array(list("lkjihgfedcba"))[GROUPS]).by("groups")
    alone = score(Y[GROUPS == 11], ZERO[:10]).interval()
    assert table.index.tolist() == list("abcdefghijkl")
    assert table.loc["a"].tolist() == pytest.approx([10, alone.estimate, alone.low, alone.high])


def test_a_subgroup_that_spans_groups_counts_groups():
    table = score(Y, ZERO, groups=GROUPS).by(TIME < 60, "mae")
    alone = score(Y[:60], ZERO[:60], groups=GROUPS[:60]).interval("mae")
    assert table.loc[True].tolist() == pytest.approx([60, alone.estimate, alone.low, alone.high])


def test_subgroups_that_are_too_small_get_nan():
    table = score([0, 1, 0, 1, 1, 1], proba=[0.1, 0.6, 0.7, 0.8, 0.3, 0.9]).by(
        list("aaaabb"), "roc_auc"
    )
    assert table.loc["a", "estimate"] == 0.75
    assert table.loc["b"].isna().tolist() == [False, True, True, True]
    assert score(Y, ZERO).by(TIME < 2).loc[True].isna().tolist() == [False, False, True, True]


def test_reused_labels_are_told_apart():
    wards = pd.DataFrame({"hospital": GROUPS, "ward": TIME // 60})
    result = score(Y, ZERO, groups=wards, nested=True)
    assert [len(result.by(name)) for name in ("hospital", "ward", "groups")] == [12, 24, 24]
    assert len(score(Y, ZERO, groups=TIME // 60, strata=GROUPS, nested=True).by("groups")) == 24


def test_folds_predictions_and_subgroups_carry_the_users_labels():
    sites, months = (
        np.array(list("abcd"))[TIME % 4],
        pd.period_range("2024-01", periods=6, freq="M"),
    )
    options = {"groups": sites, "time": months.repeat(20)}
    over_time = evaluate(LinearRegression(), X, Y, cv=geval.PrequentialCV(6), **options)
    table = over_time.by("time")
    assert over_time.folds["test_from"].tolist() == table.index.tolist() == months[1:].tolist()
    assert table["estimate"].tolist() == pytest.approx(over_time.folds["mse"].tolist())
    assert over_time.predictions["time"].tolist() == months[1:].repeat(20).tolist()
    by_site = evaluate(LinearRegression(), X, Y, new="groups", **options)
    assert sorted(by_site.folds["test_groups"]) == [("a",), ("b",), ("c",), ("d",)]
    assert (by_site.predictions["group"] == sites[by_site.predictions["row"]]).all()


def test_evaluations_with_other_folds_can_be_paired():
    a = evaluate(LinearRegression(), X, Y, random_state=0)
    b = evaluate(DummyRegressor(), X, Y, cv=geval.GroupedKFold(3), groups=TIME, random_state=1)
    found = a.compare(b)
    assert found.difference == pytest.approx(a.estimate - b.estimate)
    assert found.high == pytest.approx(-b.compare(a).low)
    assert found.high < 0


def test_a_saved_evaluation_keeps_its_interval():
    result = score(Y, ZERO, metrics={"mae": "mae", "own": lambda y, p: abs(y - p).max()})
    loaded = pickle.loads(pickle.dumps(result))
    assert loaded.interval() == result.interval()
    with pytest.raises(ValueError, match=r"could not be saved.*Pass it as `metric`"):
        loaded.interval("own")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: score(LABELS, proba=100 * CHANCE), "`proba` is .* in row 0.*between 0 and 1"),
        (lambda: score(LABELS, proba=-CHANCE), "between 0 and 1"),
        (lambda: score(LABELS, proba=np.full((N, 2), 0.3)), "adds up to 0.600 in row 0"),
        (lambda: score(LABELS, proba=np.full((N, 3), 1 / 3)), "for 3 classes.*`classes`"),
        (lambda: score(LABELS, proba=LABELS), "must hold numbers"),
        (lambda: score(LABELS), "as `y_pred` or `proba`"),
        (lambda: score(LABELS, Y > 0), "'no'.*False"),
        (lambda: score(Y > 0, CHANCE, metrics="accuracy"), "hold fractions.*`proba`"),
        (lambda: score(LABELS, LABELS, metrics="roc_auc"), "needs probabilities.*Pass `proba`"),
        (lambda: score(LABELS, decision=Y).interval("brier"), "needs probabilities"),
        (lambda: score(LABELS, LABELS).interval("mse"), "needs numbers"),
        (lambda: score(Y, ZERO[1:]), "`y_pred` has 119 rows"),
        (lambda: score(Y, X), r"`y_pred` has shape \(120, 2\)"),
        (lambda: score(Y, ZERO * np.nan), "`y_pred` .* row 0"),
        (lambda: score([1], [1]), "too few"),
        (lambda: score(Y, ZERO, coords=X, prediction_points=X), "`score` makes none"),
        (lambda: score(Y, ZERO, groups=ZERO).interval(), "too few groups.*: 1.*new='rows'"),
        (lambda: score(TIME == 0, proba=CHANCE).interval("roc_auc"), "rests wholly on one"),
        (
            lambda: score(Y, ZERO, groups=GROUPS, strata=GROUPS // 11).interval(),
            "only one tested sampling unit in 1,.*Merge",
        ),
        (lambda: score(Y, ZERO).interval(level=95), "level=95"),
        (lambda: score(Y, ZERO).interval("msee"), "Did you mean 'mse'"),
        (lambda: score(Y, ZERO).compare(score(Y[1:], ZERO[1:])), "same rows.*120 and 119"),
        (lambda: score(Y, ZERO).compare(score(Y[::-1], ZERO)), "same rows: their targets differ"),
        (
            lambda: score(Y, ZERO).compare(evaluate(DummyRegressor(), X, Y, time=TIME)),
            "same rows: 105 rows were tested for only one",
        ),
        (
            lambda: score(pd.Series(Y, TIME + 1), ZERO).compare(score(pd.Series(Y, -TIME), ZERO)),
            "index labels differ",
        ),
        (lambda: score(Y, ZERO).compare(score(Y, ZERO, groups=GROUPS)), "different structures"),
        (lambda: score(Y, ZERO).by("groups"), "was not declared"),
        (lambda: score(Y, ZERO).by([1, 2]), "`labels` has 2 rows"),
        (lambda: score(Y, ZERO).by(ZERO * np.nan), "`labels` .* row 0"),
    ],
)
def test_bad_input_names_the_cause(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_blocks_that_agree_by_chance_count_for_no_more_than_their_rows():
    truth = np.arange(400) % 2
    predicted = np.where(np.arange(400) % 5 == 0, 1 - truth, truth)
    predicted[1] = 0  # the blocks vary, but hardly
    rows = score(truth, predicted).interval()
    blocks = score(truth, predicted, time=np.arange(400)).interval()
    assert blocks.standard_error < rows.standard_error / 2
    assert blocks.low < rows.low < rows.high < blocks.high
