"""The findings that the opening chapter states."""

import re

import numpy as np
import pytest
from notebook_tools import run_notebook, stored_output
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, cross_val_score
from sklearn.tree import DecisionTreeClassifier

from geval import evaluate, simulate


@pytest.fixture(scope="module")
def chapter():
    return run_notebook("by_hand", seed=1, live_repetitions=60)


@pytest.fixture(scope="module")
def fold_models(chapter):
    """For many data sets: each fold's score, its model's error, and the final model's error."""
    X_new, y_new = chapter.X_future[:4000], chapter.y_future[:4000]
    rng, lines = np.random.default_rng(2), []
    for _ in range(100):
        X, y = simulate.spirals(200, random_state=rng)
        line = []
        for train, test in KFold(5).split(X):
            model = clone(chapter.learner).fit(X[train], y[train])
            line += [np.mean(model.predict(X[test]) != y[test])]
            line += [np.mean(model.predict(X_new) != y_new)]
        lines.append([*line, np.mean(clone(chapter.learner).fit(X, y).predict(X_new) != y_new)])
    lines = np.array(lines)
    return lines[:, 0:10:2], lines[:, 1:10:2], lines[:, 10]


def test_the_loop_scikit_learn_and_geval_agree_on_every_fold(chapter):
    assert chapter.fold_errors == pytest.approx(1 - chapter.accuracies)
    assert chapter.fold_errors == pytest.approx(chapter.result.folds["error_rate"].tolist())
    assert chapter.by_hand == pytest.approx(chapter.result.estimate)


def test_the_training_error_is_zero_and_cv_is_close_but_varies(chapter):
    runs = chapter.experiments
    assert (runs["Training error"] == 0).all()
    misses = runs["5-fold CV"] - runs["True error"]
    assert abs(misses.mean()) < 0.15 * runs["True error"].mean()
    assert (misses.abs() >= 0.02).mean() > 1 / 3
    assert runs["5-fold CV"].std() > runs["True error"].std()


def test_the_models_of_the_folds_are_a_little_worse_than_the_final_one(fold_models):
    _, errors, final = fold_models
    gaps = errors.mean(axis=1) - final
    assert 3 * gaps.std() / np.sqrt(len(gaps)) < gaps.mean() < 0.1 * final.mean()


def test_the_best_score_mostly_shows_the_easiest_test_rows(fold_models):
    scores, errors, final = fold_models
    assert scores.var(axis=1).mean() > 5 * errors.var(axis=1).mean()
    assert errors[np.arange(len(final)), scores.argmin(axis=1)].mean() > final.mean()


def test_the_stored_estimates_are_much_closer_than_the_training_errors(chapter):
    assert (len(chapter.emails) - 500, chapter.features.shape[1]) == (3710, 57)
    output = stored_output("by_hand")
    cv, truth = map(float, re.search(r"Their mean: (\S+) +True error: (\S+)", output).groups())
    assert abs(cv - truth) < truth / 3
    pattern = r"Training error: (\S+)\n10-fold CV: +(\S+)\nFuture e-mails: (\S+)"
    training, cv, future = map(float, re.search(pattern, output).groups())
    assert abs(cv - future) < (future - training) / 2


def test_exercises(chapter):
    assert chapter.squared_errors == pytest.approx(-chapter.negated)
    assert np.mean(chapter.squared_errors) == pytest.approx(chapter.with_geval)
    first, second = np.split(chapter.y[chapter.order], 2)
    assert min(first.std(), second.std()) == 0
    assert second.mean() - first.mean() > 0.8
    assert chapter.sorted_error > 0.5 > 2 * chapter.shuffled_error
    assert np.ptp(chapter.by_shuffle) > 0.03


def test_the_result_keeps_each_prediction_and_without_cv_says_why(chapter):
    predicted = chapter.result.predictions["y_pred"].to_numpy()
    assert np.mean(predicted != chapter.y) == pytest.approx(chapter.by_hand)
    chosen = evaluate(chapter.learner, chapter.X, chapter.y, random_state=0)
    assert "shuffled into 10 folds" in " ".join(repr(chosen).split())


def test_the_best_of_many_cv_scores_is_optimistic():
    rng, gaps = np.random.default_rng(0), []
    trees = [DecisionTreeClassifier(splitter="random", random_state=i) for i in range(6)]
    for _ in range(12):
        X, coins = rng.normal(size=(40, 2)), rng.integers(2, size=40)
        best = max(cross_val_score(tree, X, coins, cv=KFold(2)).mean() for tree in trees)
        gaps.append(best - 0.5)
    assert np.mean(gaps) > 2 * np.std(gaps) / np.sqrt(12)


def test_pooling_equal_folds_changes_the_auc_but_not_a_mean_loss():
    """As the page on notation says."""
    X, y = simulate.spirals(100, random_state=0)
    mean, pooled = (
        evaluate(
            LogisticRegression(), X, y, cv=KFold(5), metrics=["brier", "roc_auc"], aggregate=how
        ).scores
        for how in ("mean", "pooled")
    )
    assert mean["brier"] == pytest.approx(pooled["brier"])
    assert mean["roc_auc"] != pytest.approx(pooled["roc_auc"], abs=0.005)
