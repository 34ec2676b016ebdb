"""The parts of the studies on leakage, shift and tuning, against slower or foreign versions."""

import numpy as np
import pytest
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score, balanced_accuracy_score, brier_score_loss, make_scorer
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.preprocessing import StandardScaler, TargetEncoder

import geval
from geval.studies._designs import classifier_metrics, inner_split, leakage, tuning
from geval.studies._patients import Population
from geval.studies._small_logistic import SmallLogistic


def prepared(leak):
    rng, setting = np.random.default_rng(0), {"leak": leak, "n": 50, "signal": "some"}
    (X, y), (X_new, _) = leakage.draw(setting, 50, rng), leakage.draw(setting, 200, rng)
    X_seen, y_seen, prepare = leakage.LEAKS[leak].step(X, y, rng)
    return X, y, X_new, X_seen, y_seen, prepare(X_new)


@pytest.mark.parametrize(
    ("leak", "transformer"),
    [
        ("scaling", StandardScaler()),
        ("imputation", SimpleImputer()),
        ("selection_of_20", SelectKBest(k=5)),
        ("selection_of_2000", SelectKBest(k=50)),
    ],
)
def test_a_step_does_what_scikit_learns_does(leak, transformer):
    X, y, X_new, X_seen, _, X_new_seen = prepared(leak)
    for raw, seen in [(X, X_seen), (X_new, X_new_seen)]:
        expected = transformer.fit(X, y).transform(raw)
        np.testing.assert_allclose(np.sort(seen, axis=1), np.sort(expected, axis=1))


def test_target_encoding_is_the_plain_mean_and_an_unseen_category_gets_the_overall_one():
    X, y, X_new, _, _, X_new_seen = prepared("target_encoding")
    assert set(X_new[:, -1]) - set(X[:, -1])
    expected = TargetEncoder(smooth=0).fit(X[:, -1:], y).transform(X_new[:, -1:])
    np.testing.assert_allclose(X_new_seen[:, -1:], expected)


def test_oversampling_balances_the_classes_with_copies():
    X, y, _, X_seen, y_seen, _ = prepared("oversampling")
    assert np.bincount(y_seen).tolist() == [45, 45]
    np.testing.assert_array_equal(
        np.unique(X_seen[y_seen == 1], axis=0), np.unique(X[y == 1], axis=0)
    )
    guesses = np.arange(50) % 3 == 0
    assert leakage.balanced_error(y, guesses) == pytest.approx(
        1 - balanced_accuracy_score(y, guesses)
    )


@pytest.mark.parametrize("population", [Population(), Population(3, 0), Population(-0.5, 2)])
def test_the_patients_true_error_is_that_of_a_large_sample(population):
    rng = np.random.default_rng(0)
    model = LogisticRegression().fit(*Population().draw(500, rng))
    X, y = population.draw(300_000, rng)
    risks, weights = model.predict_proba(X)[:, 1], np.array([0.5, 2])
    assert population.prevalence() == pytest.approx(y.mean(), abs=0.003)
    assert population.true_brier(model) == pytest.approx(brier_score_loss(y, risks), abs=0.002)
    reweighted = np.mean(weights[y] * (risks - y) ** 2)
    assert population.true_brier(model, weights) == pytest.approx(reweighted, abs=0.004)


@pytest.mark.parametrize("kind", ["useless", "different", "similar"])
def test_the_tuning_studys_shortcuts_equal_a_grid_search_and_a_large_test_set(kind):
    rng = np.random.default_rng(0)
    candidates, gap = tuning.pose({"candidates": kind, "n_candidates": 3}, rng)
    y = np.arange(40_050) % 2
    X = rng.normal(size=(len(y), len(gap))) + np.outer(y, gap)
    choices = [{"start": [c.start], "stop": [c.stop]} for c in candidates]
    # Whole numbers of hits tie exactly, as the study's counts of mistakes do.
    hits = make_scorer(accuracy_score, normalize=False)
    search = GridSearchCV(tuning.NearestMean(), choices, cv=KFold(5), scoring=hits)
    slow = geval.evaluate(search, X[:50], y[:50], cv=KFold(5)).estimate
    assert tuning.nested_cv(candidates, X[:50], y[:50]) == pytest.approx(slow)
    model = candidates[1].fit(X[:50], y[:50])
    assert model.true_error(gap) == pytest.approx(1 - model.score(X[50:], y[50:]), abs=0.008)


@pytest.mark.filterwarnings("ignore::geval.EvaluationWarning")
def test_the_classifiers_true_scores_are_those_of_a_large_sample():
    rng = np.random.default_rng(0)
    y = (np.arange(200_000) % 10 == 0).astype(int)
    X = rng.normal(size=(len(y), 5)) + np.outer(y, classifier_metrics.GAP)
    model = SmallLogistic(3).fit(X[:200], y[:200])
    usual = LogisticRegression(C=1 / 3, tol=1e-10).fit(X[:200], y[:200])
    np.testing.assert_allclose(model.predict_proba(X), usual.predict_proba(X), atol=1e-5)
    expected = geval.score(y, proba=model.predict_proba(X), metrics=classifier_metrics.METRICS)
    np.testing.assert_allclose(
        classifier_metrics.true_scores(model, 0.1), expected.scores, rtol=0.03
    )


@pytest.mark.parametrize("draw", [inner_split.patients, inner_split.series])
def test_related_rows_have_variance_one_and_the_stated_correlation(draw):
    rng = np.random.default_rng(0)
    seen = np.hstack([draw(0.95, rng)[0] for _ in range(150)])
    assert np.mean(seen**2) == pytest.approx(1, abs=0.05)
    assert np.corrcoef(seen[::2].ravel(), seen[1::2].ravel())[0, 1] == pytest.approx(
        0.95, abs=0.005
    )
