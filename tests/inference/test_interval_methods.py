"""The interval methods against their formulas, worked out slowly from the splits that they used."""

from functools import partial
from itertools import starmap

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from geval._core.inference.limits import Estimate, limits, p_value
from geval._core.refitting.published import COMPARISONS, INTERVALS, nested_cv
from geval._core.refitting.resampler import Resampler, pool

METHODS = INTERVALS | COMPARISONS


class MeanModel:
    """Predicts the training mean, and logs its splits."""

    def __init__(self, y):
        self.y, self.splits = y, []

    def losses(self, train, test):
        return (self.y[test] - self.y[train].mean()) ** 2

    def run(self, method, clusters=None, seed=0):
        def logged(train, test):
            self.splits.append((train, test))
            return self.losses(train, test)

        clusters = np.arange(len(self.y)) if clusters is None else clusters
        return method(
            Resampler(
                partial(starmap, logged), clusters, clusters.max() + 1, np.random.default_rng(seed)
            )
        )

    def scores(self):
        return np.array([self.losses(*split).mean() for split in self.splits])

    def sizes(self):
        return [(len(train), len(test)) for train, test in self.splits]


@pytest.fixture
def model():
    return MeanModel(np.random.default_rng(1).normal(size=60))


@pytest.mark.parametrize(("name", "sizes"), [("holdout", [(40, 20)]), ("wald", [(54, 6)] * 10)])
def test_holdout_and_wald_use_the_standard_error_of_the_losses(model, name, sizes):
    estimate = model.run(METHODS[name])
    losses = np.concatenate([model.losses(*split) for split in model.splits])
    assert model.sizes() == sizes
    assert limits(estimate, 0.9) == pytest.approx(
        stats.norm.interval(0.9, losses.mean(), stats.sem(losses))
    )


def test_corrected_t(model):
    estimate, scores = model.run(METHODS["corrected_t"]), model.scores()
    error = scores.std(ddof=1) * np.sqrt(1 / 25 + 6 / 54)
    assert model.sizes() == [(54, 6)] * 25
    assert limits(estimate, 0.95) == pytest.approx(stats.t.interval(0.95, 24, scores.mean(), error))


def test_conservative_z(model):
    estimate, means = model.run(METHODS["conservative_z"]), model.scores().reshape(21, 15).mean(1)
    assert model.sizes() == [(54, 6)] * 15 + [(24, 6)] * 300
    for start in range(15, 315, 30):
        a, b = (
            set(np.concatenate([rows for split in model.splits[i : i + 15] for rows in split]))
            for i in (start, start + 15)
        )
        assert (len(a), len(b), a & b) == (30, 30, set())
    variance = sum((a - b) ** 2 for a, b in means[1:].reshape(10, 2)) / 20
    assert estimate[:2] == pytest.approx((means[0], np.sqrt(variance)))


def test_five_by_two(model):
    estimate, scores = model.run(METHODS["5x2cv"]), model.scores().reshape(5, 2)
    statistic = scores[0, 0] / np.sqrt(np.mean([sum((r - r.mean()) ** 2) for r in scores]))
    assert model.sizes() == [(30, 30)] * 10
    assert p_value(estimate) == pytest.approx(2 * stats.t.sf(statistic, 5))


def test_nested_cv_equals_the_version_with_all_250_fits():
    regimes = set()
    for seed in range(8):
        model = MeanModel(np.random.default_rng(seed).normal(size=60))
        estimate = model.run(nested_cv, seed=seed)
        assert len(model.splits) == 150
        rows, excess, inner, outer = np.arange(60), [], [], []
        for folds in np.reshape([t for _, t in model.splits if len(t) == 12], (10, 5, 12)):
            for i, test in enumerate(folds):
                train = np.setdiff1d(rows, test)
                others = np.delete(folds, i, axis=0)
                inner.append(np.ravel([model.losses(np.setdiff1d(train, t), t) for t in others]))
                outer.append(model.losses(train, test))
                excess.append(
                    (inner[-1].mean() - outer[-1].mean()) ** 2 - stats.sem(outer[-1]) ** 2
                )
        naive = np.var(inner, axis=1, ddof=1).mean() / 60
        variance = np.clip(0.8 * np.mean(excess), naive, 5 * naive)
        centre = np.mean(inner) - 1.6 * (np.mean(inner) - np.mean(outer))
        assert estimate[:2] == pytest.approx((centre, np.sqrt(variance)))
        regimes.add(variance == naive)
    assert regimes == {True, False}


@pytest.mark.parametrize("name", METHODS)
def test_copying_each_row_within_its_cluster_adds_no_information(model, name):
    copied = MeanModel(model.y.repeat(4)).run(METHODS[name], np.arange(60).repeat(4))
    assert limits(copied, 0.95) == pytest.approx(limits(model.run(METHODS[name]), 0.95))


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.sampled_from(list(METHODS)), st.lists(st.integers(1, 6), min_size=10, max_size=25))
def test_splits_keep_clusters_whole(name, sizes):
    rng = np.random.default_rng(0)
    clusters = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    model = MeanModel(rng.normal(size=len(clusters)))
    assert np.isfinite(model.run(METHODS[name], clusters)[:2]).all()
    for train, test in model.splits:
        assert not set(clusters[train]) & set(clusters[test])
        for rows in (train, test):
            assert len(rows) == sum(sizes[cluster] for cluster in set(clusters[rows])) > 0


def test_pooling_weights_rows_and_counts_batches():
    mean, variance = pool(np.array([1.0, 0.0, 9.0]), np.array([1, 0, 3]))
    assert (mean, variance) == pytest.approx((2.5, 2 * (1.5**2 + 1.5**2) / 16))


@pytest.mark.parametrize("errors", [0, 1, 7, 20])
def test_wilson_limits_equal_scipys(errors):
    losses = np.arange(20) < errors
    estimate = Estimate(losses.mean(), stats.sem(losses), 20, 20)
    expected = stats.binomtest(errors, 20).proportion_ci(0.95, method="wilson")
    assert limits(estimate, 0.95, "proportion", skewed=True) == pytest.approx(expected)


def test_wilson_limits_count_clusters_when_there_is_no_error():
    expected = stats.binomtest(0, 10).proportion_ci(0.95, method="wilson")
    assert limits(Estimate(0, 0, 10, 500), 0.95, "proportion", skewed=True) == pytest.approx(
        expected
    )


def test_skewed_limits_for_a_loss_are_symmetric_on_the_log_scale():
    ends = limits(Estimate(2.0, 0.5, 50, 50), 0.95, "positive", skewed=True)
    assert np.log(ends) == pytest.approx(stats.norm.interval(0.95, np.log(2), 0.25))


@settings(max_examples=200, deadline=None, derandomize=True)
@given(
    st.floats(-0.1, 1.1),
    st.floats(0, 1),
    st.sampled_from(["proportion", "positive"]),
    st.booleans(),
)
def test_limits_are_in_range_and_hold_the_estimate(value, error, scale, skewed):
    error = round(error, 9)
    low, high = limits(Estimate(value, error, 50, 50), 0.95, scale, skewed=skewed)
    ceiling = 1 if scale == "proportion" else 20
    assert -1e-12 <= low <= np.clip(value, 0, ceiling) + 1e-12
    assert np.clip(value, 0, ceiling) - 1e-12 <= high <= ceiling + 1e-12
