"""What a model does inside itself: it is seeded, weighted as asked, and holds out whole units."""

import pickle
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.base import BaseEstimator, RegressorMixin, TransformerMixin
from sklearn.ensemble import (
    GradientBoostingRegressor,
    HistGradientBoostingClassifier,
    HistGradientBoostingRegressor,
    StackingRegressor,
    VotingRegressor,
)
from sklearn.feature_selection import RFE, RFECV, SelectKBest
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import (
    LogisticRegression,
    LogisticRegressionCV,
    Ridge,
    RidgeClassifierCV,
    RidgeCV,
)
from sklearn.model_selection import (
    GridSearchCV,
    LeaveOneOut,
    TunedThresholdClassifierCV,
)
from sklearn.neighbors import KNeighborsRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler, TargetEncoder
from spies import Memorizer

import geval
from geval import evaluate, fit

pytestmark = pytest.mark.filterwarnings("error::geval.EvaluationWarning")
rng = np.random.default_rng(0)
N = 200
X, WEIGHTS, GROUPS = rng.normal(size=(N, 3)), rng.uniform(1, 9, N), np.arange(N) // 10
Y = X[:, 0] + rng.normal(size=N)
CLASSES = (Y > 0) * 1


def _by_position(X, y):
    """Rank the one useful feature last."""
    return np.arange(X.shape[1])


@pytest.mark.parametrize("scoring", ["roc_auc", "neg_log_loss"])
@pytest.mark.parametrize("cv", [None, geval.GroupedKFold(4)])
def test_a_tiny_site_does_not_decide_a_search(scoring, cv):
    site = np.append(np.arange(N - 3) % 3, [3] * 3)
    search = GridSearchCV(
        make_pipeline(SelectKBest(_by_position), LogisticRegression()),
        {"selectkbest__k": [1, 3]},
        scoring=scoring,
        cv=cv,
    )
    assert fit(search, X, CLASSES * (site < 3), groups=site).best_params_ == {"selectkbest__k": 3}


@pytest.mark.filterwarnings("ignore:The least populated class")
def test_nor_does_a_rare_class_without_any_structure():
    y = (X[:, 0] >= np.sort(X[:, 0])[-3]) * 1
    search = GridSearchCV(LogisticRegression(), {"C": [1e-4, 10]}, scoring="neg_log_loss")
    assert fit(search, X, y).best_params_ == {"C": 10}


@pytest.mark.filterwarnings("ignore")
def test_a_search_with_no_score_at_all_is_an_error():
    search = GridSearchCV(Ridge(), {"alpha": [1e6, 1]}, cv=LeaveOneOut())
    with pytest.raises(ValueError, match="neg_mean_squared_error"):
        fit(make_pipeline(StandardScaler(), search), X[:20], Y[:20])
    search.set_params(scoring="neg_mean_squared_error")
    assert fit(search, X[:20], Y[:20]).best_params_ == {"alpha": 1}


class Noisy(RegressorMixin, BaseEstimator):
    def fit(self, X, y):
        self.level_ = np.random.normal()  # noqa: NPY002
        return self

    def predict(self, X):
        return np.full(len(X), self.level_)


ENCODED = make_pipeline(TargetEncoder(target_type="continuous"), Ridge())


@pytest.mark.parametrize(
    "model", [ENCODED, GridSearchCV(ENCODED, {"ridge__alpha": [1]}, cv=2, n_jobs=2), Noisy()]
)
def test_everything_random_is_seeded(model):
    before = np.random.get_state()[1].copy()  # noqa: NPY002
    first, second, other = (
        evaluate(
            model, (3 * X).round(), Y, cv=[(np.arange(150), np.arange(150, N))], random_state=seed
        ).estimate
        for seed in (0, 0, 1)
    )
    assert first == second != other
    assert np.array_equal(np.random.get_state()[1], before)  # noqa: NPY002


def test_the_unit_of_the_weights_changes_no_fit():
    scores = [
        evaluate(
            Ridge(50), X, Y, weights=unit * WEIGHTS, weighted_fit=True, random_state=0
        ).estimate
        for unit in (1, 10_000)
    ]
    assert scores[0] == pytest.approx(scores[1])


def test_weighted_fits_are_tuned_by_unweighted_scores():
    plain = GridSearchCV(Ridge(), {"alpha": [1]}, cv=2)
    piped = GridSearchCV(make_pipeline(Ridge()), {"ridge__alpha": [1]}, cv=2)
    halves, weights = np.split(np.arange(N), 2), WEIGHTS / WEIGHTS.mean()
    expected = np.mean(
        [Ridge().fit(X[a], Y[a], weights[a]).score(X[b], Y[b]) for a, b in (halves, halves[::-1])]
    )
    for search in (plain, piped):
        assert fit(search, X, Y, weights=WEIGHTS, weighted_fit=True).best_score_ == pytest.approx(
            expected
        )


@pytest.mark.parametrize(
    ("model", "learner"),
    [
        (
            GridSearchCV(RFE(Ridge()), {"n_features_to_select": [3]}, cv=2),
            lambda m: m.best_estimator_.estimator_,
        ),
        (TunedThresholdClassifierCV(LogisticRegression(), cv=2), lambda m: m.estimator_),
        (
            VotingRegressor([(name, make_pipeline(Ridge())) for name in "ab"]),
            lambda m: m.estimators_[1][-1],
        ),
        (StackingRegressor([("a", make_pipeline(Ridge()))], cv=2), lambda m: m.estimators_[0][-1]),
    ],
)
@pytest.mark.parametrize("structure", [{}, {"groups": GROUPS}])
def test_weights_reach_the_final_learner_of_a_wrapper(model, learner, structure):
    found = learner(fit(model, X, CLASSES, weights=WEIGHTS, weighted_fit=True, **structure))
    expected = type(found)().fit(X, CLASSES, sample_weight=WEIGHTS / WEIGHTS.mean())
    assert found.coef_ == pytest.approx(expected.coef_)


class Sampler(TransformerMixin, BaseEstimator):
    """Looks like one of imbalanced-learn's."""

    def fit_resample(self, X, y):
        return X, y

    def fit(self, X, y):
        return self

    def transform(self, X):
        return X


def test_a_sampler_is_named_and_the_advice_works():
    sampled = make_pipeline(Sampler(), LogisticRegression())
    with pytest.raises(ValueError, match=r"Sampler.*`weighted_fit`"):
        evaluate(sampled, X, CLASSES, weights=WEIGHTS, weighted_fit=True)
    with pytest.raises(ValueError, match=r"Sampler.*GridSearchCV"):
        evaluate(make_pipeline(Sampler(), LogisticRegressionCV()), X, CLASSES, groups=GROUPS)
    search = GridSearchCV(sampled, {"logisticregression__C": [1]}, cv=2)
    assert evaluate(search, X, CLASSES, groups=GROUPS, repeats=1).estimate < 0.4


def recognizable(n_groups, size):
    rng, groups = np.random.default_rng(1), np.arange(n_groups).repeat(size)
    X = np.column_stack([rng.normal(size=(n_groups, 3))[groups], rng.normal(size=len(groups))])
    return X, X[:, 3] + rng.normal(size=n_groups)[groups] + rng.normal(0, 0.3, len(groups)), groups


def test_default_boosting_stops_on_held_out_groups():
    X, y, groups = recognizable(200, 60)
    booster = fit(HistGradientBoostingRegressor(), X, y, groups=groups, random_state=0)
    assert booster.n_iter_ < 50 < fit(HistGradientBoostingRegressor(), X, y).n_iter_
    assert type(pickle.loads(pickle.dumps(booster))) is HistGradientBoostingRegressor
    assert booster.early_stopping == "auto"


@pytest.mark.parametrize("kind", [HistGradientBoostingRegressor, HistGradientBoostingClassifier])
@pytest.mark.parametrize("weighted_fit", [False, True])
def test_it_does_so_at_any_depth(kind, weighted_fit):
    X, y, groups = recognizable(40, 30)
    y = y > 0 if kind is HistGradientBoostingClassifier else y
    booster = kind(
        early_stopping=True,
        validation_fraction=0.3,
        learning_rate=0.3,
        max_iter=40,
        n_iter_no_change=3,
    )
    piped = make_pipeline(StandardScaler(), booster)
    options = {"weights": 1 + groups % 2, "weighted_fit": weighted_fit, "random_state": 0}
    blind = fit(booster, X, y, **options).n_iter_
    assert fit(piped, X, y, groups=groups, **options)[-1].n_iter_ < 0.7 * blind
    search = fit(GridSearchCV(piped, {}, cv=2), X, y, groups=groups, **options)
    assert search.best_estimator_[-1].n_iter_ < 0.7 * blind


def test_other_early_stopping_is_reported_and_the_advice_works():
    stops = GradientBoostingRegressor(n_estimators=5, n_iter_no_change=2)
    with pytest.warns(geval.EvaluationWarning) as caught:
        fit(stops, X, Y, groups=GROUPS)
    assert [each.message.finding.code for each in caught] == ["inner_structure_ignored"]
    tuned = GridSearchCV(GradientBoostingRegressor(), {"n_estimators": [1, 9]}, cv=2)
    assert fit(tuned, X, Y, groups=GROUPS).best_params_ == {"n_estimators": 9}


class Stubborn(Memorizer):
    """Its clone is itself, and each fit adds to what it knows."""

    def __sklearn_clone__(self):
        return self

    def fit(self, X, y):
        known = getattr(self, "seen_", {})
        super().fit(X, y).seen_.update(known)
        return self


def test_a_model_whose_clone_is_itself_starts_anew_in_each_fold():
    model = Stubborn(strict=True)
    assert evaluate(make_pipeline(model), X, Y).estimate == pytest.approx(np.mean(Y**2))
    assert not hasattr(model, "seen_")
    with pytest.raises(ValueError, match=r"Stubborn.*unfitted"):
        evaluate(model.fit(X, Y), X, Y)


def test_a_fitted_candidate_is_an_error():
    frozen = FrozenEstimator(KNeighborsRegressor(1).fit(X, Y))
    search = GridSearchCV(Pipeline([("model", Ridge())]), {"model": [Ridge(), frozen]})
    with pytest.raises(ValueError, match=r"FrozenEstimator.*unfitted"):
        evaluate(search, X, Y)


class Studied(Ridge):
    def __init__(self, study=None):
        super().__init__()
        self.study = study


@pytest.mark.parametrize(("storage", "trials"), [("RDBStorage", []), ("InMemoryStorage", [1])])
def test_a_study_that_remembers_trials_is_an_error(storage, trials):
    study = SimpleNamespace(_storage=type(storage, (), {})(), trials=trials)
    with pytest.raises(ValueError, match="`study`"):
        evaluate(Studied(study), X, Y)


@pytest.mark.parametrize(
    "options", [{}, {"horizon": 3}, {"groups": GROUPS % 7, "new": ["time", "groups"]}]
)
def test_a_stack_runs_with_time_and_keeps_its_blocks_whole(options):
    time = np.arange(N) // 5
    stack = StackingRegressor([("strict", Memorizer(strict=True))], Ridge())
    key = options.get("groups", time)
    result = evaluate(stack, np.column_stack([key, X]), Y, time=time, **options)
    assert "inner_structure_ignored" in [finding.code for finding in result.findings]


@pytest.mark.parametrize(
    ("kind", "y"), [(RidgeClassifierCV, CLASSES), (RidgeClassifierCV, GROUPS % 3), (RidgeCV, Y)]
)
def test_ridge_keeps_squared_error_as_its_criterion(kind, y):
    # With a row in each group, grouped CV is close to the leave-one-out that it replaces.
    rows, model = np.arange(0, N, 5), kind(alphas=[1, 30])
    expected = model.fit(X[rows], y[rows]).best_score_
    found = fit(kind(alphas=[1, 30]), X[rows], y[rows], groups=rows).best_score_
    assert found == pytest.approx(expected, rel=0.25)
    assert found < 0


def test_a_bootstrap_sample_keeps_its_repeated_rows_together_inside_a_search():
    search = GridSearchCV(Memorizer(strict=True), {"shift": [0]}, error_score="raise")
    result = evaluate(search, X, Y, cv=geval.Bootstrap(2, random_state=0))
    assert (result.predictions["y_pred"] == 0).all()


def test_weights_that_cannot_be_carried_are_an_error_that_names_the_part():
    with pytest.raises(ValueError, match=r"RFECV.*GridSearchCV around RFE"):
        fit(RFECV(Ridge()), X, Y, weights=WEIGHTS, weighted_fit=True)


@pytest.mark.parametrize("kind", [StackingRegressor, VotingRegressor])
def test_a_search_inside_an_ensemble_gets_the_groups_of_its_own_rows(kind):
    search = GridSearchCV(Memorizer(strict=True), {"shift": [0]}, cv=2, error_score="raise")
    model, features = kind([("search", search)]), np.column_stack([GROUPS, X])
    assert evaluate(model, features, Y, groups=GROUPS, cv=2, repeats=1).findings == []
