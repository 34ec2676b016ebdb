"""`fit`, `keep_models` and `weighted_tuning`, against searches that are run by hand."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import get_config
from sklearn.base import BaseEstimator, clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.feature_selection import RFECV
from sklearn.linear_model import (
    ElasticNetCV,
    Lasso,
    LassoCV,
    LogisticRegression,
    Ridge,
    RidgeCV,
)
from sklearn.metrics import balanced_accuracy_score, mean_squared_error, r2_score
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    HalvingGridSearchCV,
    KFold,
    RandomizedSearchCV,
    TunedThresholdClassifierCV,
)
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

import geval

RNG = np.random.default_rng(0)
GROUPS = np.arange(24).repeat(5)
# The rows of a group are near-copies, so a split through the groups favours one neighbour.
X = RNG.normal(size=(24, 3))[GROUPS] + RNG.normal(0, 0.01, (120, 3))
Y = 0.3 * X[:, 0] + RNG.normal(size=24)[GROUPS]
WEIGHTS = RNG.uniform(1, 9, 120)
WEIGHTS /= WEIGHTS.mean()  # as a weighted fit scales them
FOLDS, ALPHAS, MSE = KFold(3, shuffle=True, random_state=0), [0.1, 300], "neg_mean_squared_error"
NEIGHBOURS = {"n_neighbors": [1, 40]}

#: Each model, with the way from its fitted clone to the part that has the `cv`.
TUNED = {
    "grid": (GridSearchCV(KNeighborsRegressor(), NEIGHBOURS, cv=3), lambda m: m),
    "random": (RandomizedSearchCV(KNeighborsRegressor(), NEIGHBOURS, n_iter=2), lambda m: m),
    "halving": (HalvingGridSearchCV(Ridge(), {"alpha": ALPHAS}, cv=2), lambda m: m),
    "lasso": (LassoCV(alphas=[0.01, 1]), lambda m: m),
    "ridge": (RidgeCV(ALPHAS), lambda m: m),
    "elimination": (RFECV(Ridge(), cv=2), lambda m: m),
    "in a pipeline": (make_pipeline(StandardScaler(), ElasticNetCV(alphas=[1])), lambda m: m[-1]),
    "of a pipeline": (GridSearchCV(make_pipeline(Ridge()), {"ridge__alpha": ALPHAS}), lambda m: m),
}


def crosses_groups(cv, groups):
    return any(set(groups[a]) & set(groups[b]) for a, b in cv.split(groups[:, None], groups))


@pytest.mark.parametrize("name", TUNED)
def test_the_final_model_and_the_kept_ones_were_tuned_on_whole_groups(name):
    model, tuner = TUNED[name]
    final = geval.fit(model, X, Y, groups=GROUPS, random_state=0)
    assert not crosses_groups(tuner(final).cv, GROUPS)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(final)).predict(X), final.predict(X))
    assert not hasattr(tuner(model), "n_features_in_")

    result = geval.evaluate(model, X, Y, groups=GROUPS, cv=GroupKFold(2), keep_models=True)
    splits = GroupKFold(2).split(X, groups=GROUPS)
    for fold, (kept, (train, test)) in enumerate(zip(result.models, splits, strict=True)):
        assert not crosses_groups(tuner(kept).cv, GROUPS[train])
        assert mean_squared_error(Y[test], kept.predict(X[test])) == pytest.approx(
            result.folds["mse"][fold]
        )


def test_fit_chooses_what_a_grouped_search_chooses_and_a_shuffled_one_does_not():
    def search(cv):
        return GridSearchCV(KNeighborsRegressor(), NEIGHBOURS, cv=cv, scoring=MSE)

    by_hand = search(GroupKFold(3)).fit(X, Y, groups=GROUPS)
    final = geval.fit(search(GroupKFold(3)), X, Y, groups=GROUPS)
    assert final.best_score_ == by_hand.best_score_
    assert geval.fit(search(3), X, Y, groups=GROUPS).best_params_ == {"n_neighbors": 40}
    assert search(FOLDS).fit(X, Y).best_params_ == {"n_neighbors": 1}


def test_fit_tunes_on_later_rows_than_it_trains_on():
    time = RNG.permutation(120)
    final = geval.fit(GridSearchCV(Ridge(), {"alpha": ALPHAS}), X, Y, time=time, horizon=7)
    assert all(time[a].max() + 7 < time[b].min() for a, b in final.cv.split(X))


def test_models_are_kept_only_on_request():
    assert geval.evaluate(Ridge(), X, Y, cv=FOLDS).models is None


def weighted_scores(learners, *, weighted_fit=False, metric=mean_squared_error):
    def score(learner, train, test):
        learner.fit(X[train], Y[train], WEIGHTS[train] if weighted_fit else None)
        return metric(Y[test], learner.predict(X[test]), sample_weight=WEIGHTS[test])

    return np.array([np.mean([score(m, *split) for split in FOLDS.split(X)]) for m in learners])


def ridge_search(**options):
    return GridSearchCV(Ridge(), {"alpha": ALPHAS}, **({"cv": FOLDS, "scoring": MSE} | options))


UNCHANGED = StandardScaler(with_mean=False, with_std=False)
WRAPPED = {
    "plain": (ridge_search(), lambda m: m),
    "in a pipeline": (make_pipeline(UNCHANGED, ridge_search()), lambda m: m[-1]),
    "in a wrapper": (TransformedTargetRegressor(ridge_search()), lambda m: m.regressor_),
    "over learners": (
        GridSearchCV(
            Pipeline([("scale", UNCHANGED), ("last", Lasso())]),
            {"last": [Ridge(alpha) for alpha in ALPHAS]},
            cv=FOLDS,
            scoring=MSE,
        ),
        lambda m: m,
    ),
}


@pytest.mark.parametrize("weighted_fit", [False, True])
@pytest.mark.parametrize("name", WRAPPED)
def test_a_search_tunes_on_the_weights_and_fits_with_them_only_if_asked(name, weighted_fit):
    model, search = WRAPPED[name]
    options = {"weights": WEIGHTS, "weighted_tuning": True, "weighted_fit": weighted_fit}
    final = geval.fit(model, pd.DataFrame(X), Y, **options)
    expected = weighted_scores(map(Ridge, ALPHAS), weighted_fit=weighted_fit)
    np.testing.assert_allclose(-search(final).cv_results_["mean_test_score"], expected)
    winner = Ridge(ALPHAS[expected.argmin()]).fit(X, Y, WEIGHTS if weighted_fit else None)
    np.testing.assert_allclose(final.predict(X), winner.predict(X))
    assert not get_config()["enable_metadata_routing"]


@pytest.mark.parametrize(
    ("options", "column"),
    [({"scoring": None}, "score"), ({"scoring": ["r2", MSE], "refit": "r2"}, "r2")],
)
def test_the_default_score_and_several_scores_are_weighted(options, column):
    final = geval.fit(ridge_search(**options), X, Y, weights=WEIGHTS, weighted_tuning=True)
    expected = weighted_scores(map(Ridge, ALPHAS), metric=r2_score)
    np.testing.assert_allclose(final.cv_results_[f"mean_test_{column}"], expected)
    assert final.score(X, Y) == pytest.approx(r2_score(Y, final.predict(X)))


def test_a_threshold_is_tuned_on_the_weights():
    ill, split = (Y > 0).astype(int), next(FOLDS.split(X))
    tuner = TunedThresholdClassifierCV(LogisticRegression(), cv=[split], thresholds=[0.45, 0.55])
    final = geval.fit(tuner, X, ill, weights=WEIGHTS, weighted_tuning=True)
    train, test = split
    risks = LogisticRegression().fit(X[train], ill[train]).predict_proba(X[test])[:, 1]
    called_ill = risks >= final.best_threshold_
    expected = balanced_accuracy_score(ill[test], called_ill, sample_weight=WEIGHTS[test])
    assert final.best_score_ == pytest.approx(expected)


def test_evaluate_gives_each_search_the_weights_and_groups_of_its_own_rows():
    options = {"groups": GROUPS, "weights": WEIGHTS, "weighted_tuning": True}
    search = ridge_search(cv=GroupKFold(2))
    result = geval.evaluate(search, X, Y, cv=GroupKFold(2), keep_models=True, **options)
    train, _ = next(GroupKFold(2).split(X, groups=GROUPS))
    options |= {"groups": GROUPS[train], "weights": WEIGHTS[train]}
    assert (
        result.models[0].best_score_ == geval.fit(search, X[train], Y[train], **options).best_score_
    )
    plain = geval.fit(search, X[train], Y[train], groups=GROUPS[train], weights=WEIGHTS[train])
    assert plain.best_score_ != pytest.approx(result.models[0].best_score_)


@pytest.mark.parametrize(
    ("model", "weights", "message"),
    [
        (ridge_search(), None, "Pass `weights` too"),
        (Ridge(), WEIGHTS, "the model holds none"),
        (LassoCV(), WEIGHTS, "weighted_fit=True"),
        (RidgeCV(), WEIGHTS, "scorer of a RidgeCV"),
        (ridge_search(scoring=lambda model, X, y: 0), WEIGHTS, "make_scorer"),
    ],
)
def test_tuning_is_never_left_unweighted_in_silence(model, weights, message):
    with pytest.raises(ValueError, match=f"weighted_tuning=True .*{message}"):
        geval.fit(model, X, Y, weights=weights, weighted_tuning=True)


class UntaggedSearch(BaseEstimator):
    """Like Optuna's search, this does not tell scikit-learn whether it classifies."""

    def __init__(self, estimator):
        self.estimator = estimator

    def fit(self, X, y):
        self.best_estimator_ = clone(self.estimator).fit(X, y)
        return self

    def predict(self, X):
        return self.best_estimator_.predict(X)


@pytest.mark.parametrize(
    ("inner", "metric"), [(LogisticRegression(), "error_rate"), (Ridge(), "mse")]
)
def test_a_wrapper_is_scored_as_what_it_wraps(inner, metric):
    expected = geval.evaluate(inner, X, Y > 0, cv=FOLDS).estimate
    for model in (UntaggedSearch(inner), make_pipeline(UNCHANGED, UntaggedSearch(inner))):
        assert geval.evaluate(model, X, Y > 0, cv=FOLDS).scores.to_dict() == {metric: expected}
