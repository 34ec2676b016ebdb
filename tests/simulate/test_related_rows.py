"""The true scores of `related_rows` are those that fresh data give."""

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import roc_auc_score

from geval.simulate._related_rows import SLOPES, related_rows

KINDS = ["rows", "clusters", "unequal_clusters", "crossed", "weights", "survey", "series", "space"]


@pytest.mark.parametrize("kind", [*KINDS, "clumps", "periods", "hospitals"])
def test_the_true_error_is_the_weighted_error_on_fresh_data(kind):
    rng = np.random.default_rng(0)
    data = related_rows(kind, 60, random_state=rng)
    model, errors = LinearRegression().fit(data.X, data.y), []
    for _ in range(200):
        new = related_rows(kind, 200, random_state=rng)
        losses = (new.X @ model.coef_ + model.intercept_ - new.y) ** 2
        errors.append(np.average(losses, weights=new.structure.get("weights")))
    assert np.mean(errors) == pytest.approx(
        data.true_error(model), abs=4 * np.std(errors) / 200**0.5
    )


@pytest.mark.parametrize(("task", "share"), [("classification", 0.5), ("rare_class", 0.1)])
def test_the_true_error_rate_and_auc_are_those_on_fresh_data(task, share):
    data, new = (related_rows(n=n, task=task, random_state=n) for n in (100, 100_000))
    model = LogisticRegression().fit(data.X, data.y)
    auc = roc_auc_score(new.y, model.predict_proba(new.X)[:, 1])
    assert new.y.mean() == pytest.approx(share, abs=0.005)
    assert data.true_error(model) == pytest.approx(1 - model.score(new.X, new.y), abs=0.005)
    assert data.true_auc(model) == pytest.approx(auc, abs=0.005)


@pytest.mark.parametrize(("kind", "n_units"), [("rows", 400), ("clusters", 20), ("series", 20)])
def test_the_shared_half_of_the_noise_counts_as_n_units_values(kind, n_units):
    samples = (related_rows(kind, random_state=seed) for seed in range(400))
    means = [np.mean(data.y - data.X @ SLOPES) for data in samples]
    assert np.var(means) == pytest.approx(0.5 / n_units + 0.5 / 400, rel=0.25)


def test_hospitals_have_two_aucs_and_a_brier_score_which_are_those_on_fresh_data():
    options = {"task": "classification", "random_state": 0}
    data = related_rows("hospitals", 500, n_units=20, **options)
    new = related_rows("hospitals", 200_000, n_units=4000, **options | {"random_state": 1})
    model = LogisticRegression().fit(data.X, data.y)
    chances = model.predict_proba(new.X)[:, 1]
    by_hospital = np.argsort(new.structure["groups"], kind="stable").reshape(4000, 50)
    p, y = chances[by_hospital], new.y[by_hospital]
    is_pair = y[:, :, None] > y[:, None, :]
    within = (p[:, :, None] > p[:, None, :])[is_pair].mean()
    assert data.true_auc(model, within_groups=True) == pytest.approx(within, abs=0.01)
    assert data.true_auc(model) == pytest.approx(roc_auc_score(new.y, chances), abs=0.01)
    assert data.true_auc(model) > within + 0.05
    assert data.true_brier(model) == pytest.approx(np.mean((chances - new.y) ** 2), abs=0.005)


def test_the_rows_of_a_period_share_a_shock_that_the_next_period_does_not_have():
    data = related_rows("periods", 100_000, n_units=2000, random_state=0)
    period = np.unique(data.structure["time"], return_inverse=True)[1]
    shocks = np.bincount(period, data.y - data.X @ SLOPES) / np.bincount(period)
    assert shocks.var() == pytest.approx(0.5 + 0.5 / 50, rel=0.1)
    assert abs(np.corrcoef(shocks[1:], shocks[:-1])[0, 1]) < 0.07


def test_the_truth_of_a_map_is_that_of_its_own_square():
    maps = [related_rows("map", 2000, n_units=2000, random_state=seed) for seed in range(12)]
    models = [LinearRegression().fit(data.X, data.y) for data in maps]
    pairs = [
        (data.true_error(model), np.mean((model.predict(data.X) - data.y) ** 2))
        for data, model in zip(maps, models, strict=True)
    ]
    assert np.corrcoef(np.transpose(pairs))[0, 1] > 0.7


def test_bad_arguments_are_named():
    with pytest.raises(ValueError, match="Did you mean 'survey'"):
        related_rows("surveys")
    with pytest.raises(ValueError, match="n_units=20 exceeds n=10"):
        related_rows("clusters", 10)
