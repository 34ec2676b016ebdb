"""Design weights as a user meets them, through `evaluate` and `recommend`."""

from itertools import combinations

import numpy as np
import pytest
from finding_tools import warns_of
from sklearn import metrics
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import KFold, RepeatedKFold, ShuffleSplit, cross_val_predict
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import geval

ZERO = DummyRegressor(strategy="constant", constant=0)
FOLDS = KFold(3, shuffle=True, random_state=0)
rng = np.random.default_rng(0)
X = rng.normal(size=(60, 2))
y = X[:, 0] + X[:, 1] ** 2 + rng.normal(size=60)
weights = rng.integers(1, 6, 60)


@pytest.mark.parametrize("cv", [2, KFold(2), RepeatedKFold(n_splits=2, n_repeats=3)])
def test_case_10(cv):
    data = {"X": np.zeros((4, 1)), "y": [1, 1, 1, 3], "weights": [1, 1, 1, 7], "cv": cv}
    result = geval.evaluate(ZERO, **data)
    assert result.estimate == pytest.approx(6.6)
    assert result.effective_sample_size == pytest.approx(100 / 52)
    assert "Hájek estimate, effective sample size 1.92" in repr(result)
    assert geval.evaluate(ZERO, **data, population_size=11).estimate == pytest.approx(6.0)


def test_horvitz_thompson_is_exactly_unbiased_over_all_samples_and_hajek_is_not():
    population = np.array([1.0, 2, 4, 8, 16])
    samples = [list(rows) for rows in combinations(range(5), 2)]
    chance = np.array([population[rows].sum() for rows in samples])
    chance /= chance.sum()
    inclusion = chance @ np.array([np.isin(range(5), rows) for rows in samples])

    def expected(**options):
        return chance @ [
            geval.evaluate(
                ZERO, X[:2], population[rows], cv=2, weights=1 / inclusion[rows], **options
            ).estimate
            for rows in samples
        ]

    assert expected(population_size=5) == pytest.approx(np.mean(population**2))
    assert expected() != pytest.approx(np.mean(population**2), rel=0.01)


def test_whole_weights_act_like_repeated_rows_in_regression():
    names = {"mse": "mean_squared_error", "rmse": "root_mean_squared_error", "r2": "r2_score"}
    names["mae"] = "mean_absolute_error"
    result = geval.evaluate(LinearRegression(), X, y, cv=FOLDS, weights=weights, metrics=[*names])
    predicted = cross_val_predict(LinearRegression(), X, y, cv=FOLDS)
    for name, function in names.items():
        expected = getattr(metrics, function)(y.repeat(weights), predicted.repeat(weights))
        assert result.scores[name] == pytest.approx(expected)


def test_whole_weights_act_like_repeated_rows_in_classification():
    classes = y > 1
    proba = cross_val_predict(LogisticRegression(), X, classes, cv=FOLDS, method="predict_proba")
    truth, chance = classes.repeat(weights), proba[:, 1].repeat(weights)
    expected = {
        "accuracy": metrics.accuracy_score(truth, chance > 0.5),
        "error_rate": metrics.zero_one_loss(truth, chance > 0.5),
        "f1_macro": metrics.f1_score(truth, chance > 0.5, average="macro"),
        "log_loss": metrics.log_loss(truth, chance),
        "brier": metrics.brier_score_loss(truth, chance),
        "roc_auc": metrics.roc_auc_score(truth, chance),
    }
    options = {"cv": FOLDS, "weights": weights, "aggregate": "pooled"}
    result = geval.evaluate(LogisticRegression(), X, classes, metrics=[*expected], **options)
    assert result.scores.to_dict() == pytest.approx(expected)


def test_the_root_of_horvitz_thompson_is_its_rmse():
    options = {"weights": weights, "population_size": 200, "metrics": ["mse", "rmse"]}
    scores = geval.evaluate(ZERO, X, y, cv=FOLDS, **options).scores
    assert scores["mse"] == pytest.approx(weights @ y**2 / 200)
    assert scores["rmse"] == pytest.approx(np.sqrt(scores["mse"]))


def test_weights_reach_the_fit_only_on_request():
    fit = {"sample_weight": weights}
    for weighted_fit, params in (False, {}), (True, fit):
        expected = cross_val_predict(LinearRegression(), X, y, cv=FOLDS, params=params)
        for model in LinearRegression(), make_pipeline(StandardScaler(), LinearRegression()):
            options = {"cv": FOLDS, "weights": weights, "weighted_fit": weighted_fit}
            predictions = geval.evaluate(model, X, y, **options).predictions.sort_index()
            assert predictions["y_pred"].to_numpy() == pytest.approx(expected)


def test_sampling_clusters_stay_whole_and_are_weighted():
    districts = np.arange(60) // 3
    result = geval.evaluate(ZERO, X, y, groups=districts, weights=weights, population_size=200)
    assert result.estimate == pytest.approx(weights @ y**2 / 200)
    table = result.predictions
    assert table.groupby(["repeat", districts[table["row"]]])["fold"].nunique().max() == 1


def test_dominant_weights_are_reported():
    uneven = np.where(np.arange(60) < 2, 500, 1)
    with warns_of("dominant_weights", effective_sample_size=pytest.approx(2.24, abs=0.01)):
        geval.evaluate(ZERO, X, y, cv=FOLDS, weights=uneven)
    assert geval.recommend(X, y, weights=uneven).findings[0].code == "dominant_weights"
    advice = geval.recommend(X, y, weights=weights)
    assert not advice.warnings
    assert len(advice.reasons) == len(geval.recommend(X, y).reasons) + 1


@pytest.mark.parametrize("weight", [0, -1, np.nan, np.inf])
def test_case_19(weight):
    with pytest.raises(ValueError, match=r"`weights` is .* row 7.* drop"):
        geval.evaluate(ZERO, X, y, weights=np.where(np.arange(60) == 7, weight, 1))


@pytest.mark.parametrize(
    "scheme",
    [
        {"cv": ShuffleSplit()},
        {"cv": geval.PrequentialCV(3), "time": np.arange(60)},
        {"time": np.arange(60)},
        {"cv": [(np.arange(30), np.arange(30, 60))]},
    ],
)
def test_case_24(scheme):
    with pytest.raises(ValueError, match=r"`population_size`.*Hájek"):
        geval.evaluate(ZERO, X, y, weights=weights, population_size=200, **scheme)


def test_what_cannot_be_weighted_is_refused():
    with pytest.raises(ValueError, match="'max_error' cannot use `weights`"):
        geval.evaluate(ZERO, X, y, weights=weights, metrics=metrics.max_error)
    with pytest.raises((ValueError, TypeError), match="weighted_fit"):
        geval.evaluate(KNeighborsRegressor(), X, y, weights=weights, weighted_fit=True)


def test_probabilities_passed_as_weights_are_noticed():
    with pytest.raises(ValueError, match=r"`population_size`.*inverses"):
        geval.evaluate(ZERO, X, y, cv=FOLDS, weights=1 / weights, population_size=200)
