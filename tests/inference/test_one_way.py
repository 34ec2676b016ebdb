"""`confidence_interval`, `compare` and `rank` are `evaluate` and arithmetic on its result."""

import inspect
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.metrics import recall_score
from sklearn.model_selection import GridSearchCV, KFold

import geval
from geval import compare, confidence_interval, evaluate, rank, score

rng = np.random.default_rng(0)
X, WEIGHTS, ROWS = rng.normal(size=(240, 2)), rng.uniform(1, 3, 240), np.arange(240)
Y = X[:, 0] + rng.normal(size=240)
A, B = Ridge(), Ridge(300)


@pytest.mark.parametrize("options", [{}, {"groups": ROWS % 60}, {"time": ROWS}, {"repeats": 2}])
def test_the_functions_are_compositions(options):
    options = options | {"random_state": 1}
    a, b = (evaluate(model, X, Y, **{"repeats": "auto"} | options) for model in (A, B))
    assert confidence_interval(A, X, Y, **options) == a.interval()
    assert compare(A, B, X, Y, **options) == a.compare(b) == compare(a, b)
    assert rank({"a": A, "b": B}, X, Y, **options).table.equals(rank({"a": a, "b": b}).table)


def test_a_result_says_how_many_fits_it_rests_on():
    once = compare(*(evaluate(model, X, Y, random_state=0) for model in (A, B)))
    assert (once.n_fits, compare(A, B, X, Y).n_fits) == (10, 50)
    assert "10 fits" in repr(once)


@pytest.mark.parametrize("function", [confidence_interval, compare, rank])
def test_each_takes_every_keyword_of_evaluate(function):
    ours, theirs = (set(inspect.signature(f).parameters) for f in (function, evaluate))
    assert theirs - ours <= {"model", "metrics"}


def test_those_keywords_reach_the_fits():
    search = GridSearchCV(Ridge(), {"alpha": [1, 300]}, cv=2)
    options = {"weights": WEIGHTS, "weighted_tuning": True, "cv": 2, "repeats": 1}
    found = confidence_interval(search, X, Y, keep_models=True, random_state=0, **options)
    assert found.estimate == pytest.approx(
        evaluate(search, X, Y, random_state=0, **options).estimate
    )
    assert [model.best_params_ for model in found.models] == [{"alpha": 1}] * 2


def test_repeats_apply_to_any_random_folds_and_to_no_fixed_ones():
    assert evaluate(A, X, Y, repeats=3).n_fits == 30
    assert evaluate(A, X, Y, cv=KFold(4, shuffle=True), repeats=2).n_fits == 8
    assert evaluate(A, X, Y, cv=KFold(4, shuffle=True), repeats="auto").n_fits == 4
    for fixed in ({"time": ROWS}, {"cv": KFold(4)}, {"groups": ROWS % 4}):
        with pytest.raises(ValueError, match="repeats='auto'"):
            evaluate(A, X, Y, repeats=3, **fixed)
    with pytest.raises(ValueError, match="'auto'"):
        evaluate(A, X, Y, repeats=0)


@pytest.mark.parametrize(
    ("call", "typed", "meant"),
    [
        (partial(compare, A, B, X, Y), "metrics", "metric"),
        (partial(evaluate, A, X, Y), "metric", "metrics"),
        (partial(evaluate, A, X, Y), "scoring", "metrics"),
        (partial(score, Y, Y), "sample_weight", "weights"),
        (partial(geval.fit, A, X, Y), "group", "groups"),
        (partial(geval.report, pd.DataFrame(), target="y"), "seed", "random_state"),
    ],
)
def test_a_wrong_keyword_gets_the_right_one(call, typed, meant):
    with pytest.raises(TypeError, match=f"Did you mean '{meant}'"):
        call(**{typed: 1})


def test_changing_the_inputs_afterwards_changes_nothing():
    y, said, weights, places = Y.copy(), X[:, 0].copy(), WEIGHTS.copy(), X.copy()
    time, groups = pd.Series(ROWS * 1.0), ROWS % 30

    def results():
        structures = [{"weights": weights, "groups": groups}, {"time": time}, {"coords": places}]
        scored = [score(y, said, **structure) for structure in structures]
        return [*scored, evaluate(A, X, y, weights=weights, random_state=0)]

    expected, kept = [(r.interval(), r.predictions) for r in results()], results()
    for values in (y, said, weights, places, time, groups):
        values[:100] = 1
    for result, (interval, predictions) in zip(kept, expected, strict=True):
        assert result.interval() == interval
        assert result.predictions.equals(predictions)


@pytest.mark.parametrize("index", [pd.RangeIndex(100), pd.Index([f"q{n}" for n in range(100)])])
def test_rows_are_paired_by_label(index):
    truth = pd.Series(1, index)
    a, b = (pd.Series(np.arange(100) >= n_wrong, index) * 1 for n_wrong in (20, 28))
    first, second = score(truth, a), score(truth[::-1], b[::-1])
    assert first.compare(second).p_value == pytest.approx(2 / 2**8)
    assert rank({"a": first, "b": second}).table["could_be_best"].tolist() == [True, False]
    site = pd.Series(np.arange(100) % 9, index)
    straight, turned = (score(truth[::s], b[::s], groups=site[::s]) for s in (1, -1))
    first = score(truth, a, groups=site)
    assert first.compare(turned).p_value == pytest.approx(first.compare(straight).p_value)


def test_two_perfect_models_do_not_differ():
    y, options = Y > 0, {"weights": WEIGHTS, "groups": ROWS % 12, "metrics": "roc_auc"}
    a, b = (score(y, decision=values, **options) for values in (Y, y + rng.random(240) / 2))
    with pytest.warns(geval.EvaluationWarning):
        found = a.compare(b)
    assert (found.difference, found.p_value) == (0, 1)


def test_metrics_that_share_only_a_name_are_not_compared():
    squared, again = (score(Y, 0 * Y, metrics=lambda y, p: np.mean((y - p) ** 2)) for _ in "ab")
    absolute = score(Y, X[:, 0], metrics=lambda y, p: np.mean(abs(y - p)))
    with pytest.raises(ValueError, match="different scores"):
        squared.compare(absolute)
    with pytest.warns(geval.EvaluationWarning):
        assert squared.compare(again).difference == 0
    y, said = list("aabbb"), list("abbba")
    of_a, of_b = (score(y, said, metrics="recall", positive=label) for label in "ab")
    for metric in (None, "precision", recall_score):
        with pytest.raises(ValueError, match="positive"):
            of_a.compare(of_b, metric)


def test_a_difference_of_shares_lies_between_minus_one_and_one():
    y, groups = np.arange(12) % 2, np.arange(12) // 4
    found = score(y, y, groups=groups).compare(score(y, np.where(groups, 1 - y, y), groups=groups))
    assert (found.low, found.difference, found.high) == (-1, pytest.approx(-2 / 3), 1)


@pytest.mark.parametrize("n_differing", [3, 4, 5])
@pytest.mark.parametrize("structure", [{}, {"groups": np.arange(1000) % 100}])
def test_a_handful_of_rows_rules_nobody_out(n_differing, structure):
    y = np.arange(1000) % 2
    a, b = (
        score(y, np.where(np.arange(1000) < n_wrong, 1 - y, y), **structure)
        for n_wrong in (50, 50 + n_differing)
    )
    assert a.compare(b).p_value >= 0.05
    assert rank({"a": a, "b": b}).table["could_be_best"].all()


def test_sensitivities_get_the_exact_test_on_the_events():
    y = np.arange(200) < 40
    a, b = (score(y, np.arange(200) < n_found, metrics="sensitivity") for n_found in (38, 30))
    found = a.compare(b)
    assert (found.method, found.difference, found.p_value) == (
        "exact",
        pytest.approx(0.2),
        2 / 2**8,
    )
