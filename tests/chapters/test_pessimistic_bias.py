import numpy as np
import pytest
from notebook_tools import numbers_in, run_chapter, stored_chapter
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import StratifiedKFold

from geval import Bootstrap, datasets, evaluate, simulate, studies
from geval.learners._binary_tree import BinaryTree

SHARES = {"cv_2": 1 / 2, "holdout": 2 / 3, "cv_5": 4 / 5, "cv_10": 9 / 10}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("schemes")
    studies.run("schemes", where={"n": [50, 200]}, repetitions=3, out=folder, n_jobs=1)
    return folder


@pytest.fixture(scope="module")
def chapter(folder):
    return run_chapter("pessimistic_bias", seed=1, live_repetitions=60, results_folder=folder)


@pytest.fixture(scope="module")
def results():
    return studies.load("schemes")


@pytest.fixture(scope="module")
def summary(results):
    return studies.summarize(results).set_index(["learner", "n", "method"]).sort_index()


def distance(cell, expected):
    """Return how many Monte Carlo errors a mean estimate lies above `expected`."""
    return (cell["estimate"] - expected) / np.sqrt(cell["variance"] / cell["repetitions"])


def test_reads_the_readers_folder(chapter, folder):
    own = studies.load(folder).query("learner == 'linear' and n == 50 and method == 'cv_2'")
    shown = numbers_in(chapter.table("Mean estimate").loc["2-fold CV", "Mean estimate"])
    assert shown == pytest.approx([own["value"].mean(), own["value"].sem()], abs=0.005)


def test_models_get_better_and_more_alike_along_the_formula(chapter):
    check = chapter.table("Simulated")
    assert (abs(check["Simulated"] - check["Formula"]) < 4 * check["Monte Carlo error"]).all()
    assert check["Simulated"].is_monotonic_decreasing
    assert check["Monte Carlo error"].is_monotonic_decreasing
    assert check["Monte Carlo error"].iloc[0] > 2 * check["Monte Carlo error"].iloc[-1]


def test_no_model_gets_below_the_variance_of_the_noise(results):
    assert results.query("learner == 'linear' and method == 'truth'")["value"].min() > 0.99


def test_live_estimates_average_to_the_formula_at_the_training_size(chapter):
    for size in (25, 49):
        mean, error, _ = chapter.numbers(f"{size} rows:")
        assert mean == pytest.approx(simulate.least_squares_error(size), abs=3 * error)
    assert chapter.number("25 rows:") > 1.2 * chapter.number("49 rows:")


@pytest.mark.parametrize("n", [50, 200, 1000])
def test_every_scheme_but_the_bootstrap_lies_on_the_formula(summary, n):
    for method, share in {**SHARES, "loo": 1 - 1 / n}.items():
        expected = simulate.least_squares_error(round(n * share))
        assert abs(distance(summary.loc["linear", n, method], expected)) < 3


def test_the_bootstrap_by_hand_is_gevals(chapter):
    by_hand, gevals = chapter.numbers("By hand:")
    assert by_hand == gevals
    left_out = [len(test) for _, test in Bootstrap(100, random_state=1).split(np.arange(50))]
    assert np.mean(left_out) / 50 == pytest.approx(0.368, abs=0.02)


def test_a_nested_bootstrap_prefers_the_setting_that_memorizes():
    nested = studies.load("nested_bootstrap").query("metric == 'chose_one'")
    chose_one = nested.pivot_table("value", index="n", columns="method")
    assert (chose_one["bootstrap"] > 2 * chose_one["subsampling"]).all()


def test_the_bootstrap_lies_above_the_formula(summary):
    assert distance(summary.loc["linear", 50, "bootstrap"], simulate.least_squares_error(32)) > 4


def test_least_squares_does_worse_with_the_copies_than_without():
    rng, losses = np.random.default_rng(0), []
    for _ in range(300):
        X, y = simulate.linear_gaussian(50, random_state=rng)
        drawn = rng.integers(50, size=50)
        copied, once = (np.linalg.lstsq(X[rows], y[rows])[0] for rows in (drawn, np.unique(drawn)))
        losses.append(np.sum((copied - 0.5) ** 2) - np.sum((once - 0.5) ** 2))
    assert np.mean(losses) > 4 * np.std(losses) / np.sqrt(300)


def test_the_trees_estimates_lie_on_its_curve_and_the_bootstrap_below(summary):
    curve = studies.load("learning_curve").query("method == 'truth'").groupby("n")["value"].mean()
    assert curve.is_monotonic_decreasing
    estimates = summary.loc["tree", 200]["estimate"]
    for method, share in {**SHARES, "loo": 0.995}.items():
        on_curve = np.interp(200 * share, curve.index, curve)
        assert estimates[method] == pytest.approx(on_curve, abs=0.005)
    assert estimates["bootstrap"] < np.interp(126, curve.index, curve) - 0.005


def test_copies_help_the_tree_through_its_minimum_node_sizes():
    X_new, y_new = simulate.spirals(1000, random_state=0)
    gains = {(20, 7): [], (2, 1): []}
    for seed in range(1, 301):
        X, y = simulate.spirals(200, random_state=seed)
        train, _ = next(Bootstrap(random_state=seed).split(X))
        for (split, leaf), gain in gains.items():
            tree = BinaryTree(X, y, min_samples_split=split, min_samples_leaf=leaf)
            once, copied = (tree.fit_predict(rows, X_new) for rows in (np.unique(train), train))
            gain.append(np.mean(once != y_new) - np.mean(copied != y_new))
    assert np.mean(gains[20, 7]) > 0.005
    assert np.mean(gains[2, 1]) < 0


def test_sizes_of_the_bias(summary):
    bias = summary["relative_bias"]
    assert simulate.least_squares_error(50) == pytest.approx(1.29, abs=0.005)
    assert bias["linear", 50, "cv_2"] == pytest.approx(0.4, abs=0.03)
    assert bias["linear", 50, "cv_10"] == pytest.approx(0.03, abs=0.005)
    assert abs(bias["linear", 50, "loo"]) < 0.01
    assert bias["linear", 1000, "cv_2"] < 0.02
    assert bias["tree", 1000, "cv_2"] == pytest.approx(0.2, abs=0.03)
    assert bias["tree", 50, "cv_2"] < bias["tree", 200, "cv_2"]
    assert summary.loc[("tree", 50, "cv_2"), "estimate"] > 0.45


def test_repeats_leave_the_bias_and_chance_outweighs_it(summary):
    once, repeated = (summary.xs(method, level="method") for method in ("cv_10", "repeated_cv"))
    assert (abs(once["relative_bias"] - repeated["relative_bias"]) < 0.01).all()
    assert (once["variance"] > 4 * once["bias"] ** 2).all()


def test_leave_one_out_tracks_its_own_model_loosely_at_best(results):
    paired = results.query("n == 200").pivot(
        index=["learner", "repetition"], columns="method", values="value"
    )
    linear, tree = paired.loc["linear"], paired.loc["tree"]
    assert abs(linear["loo"].corr(linear["truth"])) < 0.1
    assert 0.2 < tree["loo"].corr(tree["truth"]) < 0.6
    assert all(own["loo"].std() > own["truth"].std() for own in (linear, tree))


def test_the_studies_have_their_stated_sizes(summary):
    assert set(summary["repetitions"]) == {500}
    assert summary.index.unique("n").tolist() == [50, 200, 1000]
    truths = studies.load("learning_curve").query("method == 'truth'")
    assert set(truths.groupby("n").size()) == {500}


def test_ten_folds_are_often_too_low_although_pessimistic(results):
    paired = results.pivot(index=["learner", "n", "repetition"], columns="method", values="value")
    assert (paired["cv_10"] < paired["truth"]).groupby(["learner", "n"]).mean().min() > 1 / 3


def test_the_bias_can_change_the_ranking_of_learners():
    # The smaller learner leaves out ten features, which add 0.5 to the variance of its noise.
    large = simulate.least_squares_error([25, 50], n_features=15)
    small = 1.5 * simulate.least_squares_error([25, 50], n_features=5)
    assert large[1] < small[1]
    assert large[0] > small[0]


def test_a_number_as_cv_means_shuffled_stratified_folds():
    X, y = np.arange(200)[:, None], np.repeat([0, 1], [120, 80])
    runs = [evaluate(DummyClassifier(), X, y, cv=10, random_state=seed) for seed in (0, 1)]
    assert runs[0].folds["error_rate"].tolist() == pytest.approx([0.4] * 10)
    assert not runs[0].predictions.equals(runs[1].predictions)


def test_the_stored_live_means_lie_within_about_two_monte_carlo_errors():
    for size in (25, 49):
        mean, error, formula = stored_chapter("pessimistic_bias").numbers(f"{size} rows:")
        assert abs(mean - formula) < 2.5 * error


def test_spam(chapter):
    means = chapter.table("Future e-mails")["Mean error rate"]
    assert len(datasets.load_spam().drop_duplicates()) - 200 == 4010
    assert means["2-fold CV"] > 1.25 * means["Future e-mails"]
    assert means["10-fold CV"] == pytest.approx(means["Future e-mails"], abs=0.02)


def test_exercises(chapter):
    assert chapter.number(" 5 features:") < 0.03
    assert chapter.number("70 features:") > 1
    sizes = [25, 33, 40, 45]
    slopes = np.diff([chapter.number(f"{n} training rows:") for n in sizes]) / np.diff(sizes)
    assert -slopes[0] > 2 * abs(slopes[-1])
    assert chapter.number("Leave-one-out:") == 1
    data = np.zeros((20, 1)), np.repeat([0, 1], 10)
    assert evaluate(DummyClassifier(), *data, cv=StratifiedKFold(10)).estimate == 0.5


def test_the_opening_gap_is_wider_than_the_bias_and_stays_with_ten_folds():
    stored = stored_chapter("pessimistic_bias")
    two_fold, truth = stored.numbers("2-fold CV:")
    assert 1.8 < two_fold / truth < 2
    gap = stored.number("45 training rows:") - truth
    assert gap > 5 * (simulate.least_squares_error(45) - simulate.least_squares_error(50))
    assert gap > 0.2 * truth
