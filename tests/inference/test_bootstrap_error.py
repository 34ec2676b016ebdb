import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import log_loss
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeRegressor

from geval import Bootstrap, bootstrap_error, simulate
from geval._core.refitting.point632 import no_information_loss, point632_plus
from geval.metrics import squared_errors

X, Y = simulate.linear_gaussian(30, n_features=3, random_state=0)


@pytest.mark.parametrize("seed", range(3))
def test_one_nearest_neighbour_on_noise(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(400, 3)), rng.integers(2, size=400)
    errors = bootstrap_error(KNeighborsClassifier(1), X, y, n_repeats=20, random_state=seed)
    assert errors.apparent == 0
    assert errors.point632 == pytest.approx(0.32, abs=0.04)
    assert errors.point632_plus == pytest.approx(0.5, abs=0.07)
    assert errors.point632_plus <= errors.out_of_bag


@pytest.mark.parametrize("n_repeats", [2, 20])
def test_equals_the_slow_obvious_version(n_repeats):
    rng = np.random.default_rng(0)
    rng.integers(2**31)  # the model's seed is drawn first,
    rng.permutation(30)  # and then the order of the pairs
    losses = np.full((n_repeats, 30), np.nan)
    for repeat, (train, test) in enumerate(Bootstrap(n_repeats, random_state=rng).split(X)):
        model = LinearRegression().fit(X[train], Y[train])
        losses[repeat, test] = (Y[test] - model.predict(X[test])) ** 2
    out_of_bag = pd.DataFrame(losses).mean().mean()
    fitted = LinearRegression().fit(X, Y).predict(X)
    apparent, chance = np.mean((Y - fitted) ** 2), np.mean((Y[:, None] - fitted) ** 2)
    weight = 0.632 / (1 - 0.368 * (out_of_bag - apparent) / (chance - apparent))

    errors = bootstrap_error(LinearRegression(), X, Y, n_repeats=n_repeats, random_state=0)
    assert apparent < out_of_bag < chance
    assert (errors.apparent, errors.no_information) == pytest.approx((apparent, chance))
    assert errors.out_of_bag == pytest.approx(out_of_bag)
    assert errors.point632 == pytest.approx(0.368 * apparent + 0.632 * out_of_bag)
    assert errors.point632_plus == pytest.approx((1 - weight) * apparent + weight * out_of_bag)


@pytest.mark.parametrize(
    ("apparent", "out_of_bag", "chance", "expected"),
    [(0, 0.6, 0.5, 0.5632), (0.3, 0.2, 0.5, 0.2368), (0.5, 0.6, 0.5, 0.5632), (0, 0, 0, 0)],
)
def test_point632_plus_at_its_limits(apparent, out_of_bag, chance, expected):
    assert point632_plus(apparent, out_of_bag, chance) == pytest.approx(expected)


def test_sampled_pairs_of_sorted_rows_match_the_closed_form():
    y = np.linspace(0, 1, 5000)
    loss = no_information_loss(squared_errors, y, y, np.random.default_rng(0))
    assert loss == pytest.approx(2 * y.var(), rel=0.01)


def test_accuracy_mirrors_the_error_rate():
    labels = np.where(Y > 0, "high", "low")
    accuracy, error = (
        bootstrap_error(KNeighborsClassifier(3), X, labels, n_repeats=9, metric=m, random_state=0)
        for m in ("accuracy", "error_rate")
    )
    assert error.point632_plus > error.point632
    assert accuracy.point632_plus == pytest.approx(1 - error.point632_plus)


def test_probabilities_with_a_class_that_some_samples_miss():
    labels = pd.Series(["rare", *np.where(Y[1:] > 0, "high", "low")])
    model, table = LogisticRegression(), pd.DataFrame(X)
    errors = bootstrap_error(model, table, labels, n_repeats=9, metric="log_loss", random_state=0)
    assert errors.apparent == pytest.approx(log_loss(labels, model.fit(X, labels).predict_proba(X)))
    assert errors.apparent < errors.point632_plus <= errors.out_of_bag < np.inf


def test_one_seed_fixes_the_samples_and_the_model():
    model = DecisionTreeRegressor(splitter="random")
    first, second, other = (
        bootstrap_error(model, X, Y, n_repeats=3, random_state=s) for s in (1, 1, 2)
    )
    assert first == second != other


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metric": "r2"}, "`metric` 'r2' has none. Use 'mse'"),
        ({"metric": ["mse", "mae"]}, "one at a time"),
        ({"n_repeats": 0}, "n_repeats=0"),
        ({"y": Y[1:]}, "`y` has 29 rows"),
    ],
)
def test_bad_input(options, message):
    with pytest.raises(ValueError, match=message):
        bootstrap_error(LinearRegression(), X, **{"y": Y, **options})
