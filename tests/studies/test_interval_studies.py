"""The small learners stand in for scikit-learn's, so they must give its numbers."""

from functools import partial
from itertools import starmap

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, RidgeClassifier
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import geval
from geval._base.checks import as_seed
from geval._core.inference.limits import limits
from geval._core.refitting.published import nested_cv
from geval._core.refitting.resampler import Resampler
from geval.simulate import linear_signal
from geval.studies._small_learners import Fitter


@pytest.mark.parametrize(
    ("learner", "task", "model"),
    [
        ("linear", "regression", LinearRegression()),
        ("linear", "classification", RidgeClassifier(alpha=1e-9)),
        ("5nn", "regression", KNeighborsRegressor(5)),
        ("5nn", "classification", KNeighborsClassifier(5)),
        ("1nn", "classification", KNeighborsClassifier(1)),
        ("tree", "regression", DecisionTreeRegressor()),
        ("tree", "classification", DecisionTreeClassifier()),
    ],
)
def test_small_learners_equal_scikit_learns(learner, task, model):
    data = linear_signal(120, task=task, random_state=0)
    X = data.X[:, :1] if learner == "tree" else data.X  # with one feature, no two splits tie
    train, test = np.arange(0, 120, 2), np.arange(1, 120, 2)
    expected = (model.fit(X[train], data.y[train]).predict(X[test]) - data.y[test]) ** 2
    assert Fitter(learner, X, data.y).losses(train, test) == pytest.approx(expected, abs=1e-6)


def test_the_study_measures_the_interval_that_users_get():
    data = linear_signal(120, cluster_size=3, random_state=0)
    public = geval.confidence_interval(
        LinearRegression(),
        data.X,
        data.y,
        groups=data.groups,
        method="nested_cv",
        skewed=True,
        random_state=1,
    )
    rng = np.random.default_rng(1)
    as_seed(rng)  # the public function first draws the model's seed
    estimate = nested_cv(
        Resampler(partial(starmap, Fitter("linear", data.X, data.y).losses), data.groups, 40, rng)
    )
    assert (public.low, public.high) == pytest.approx(
        limits(estimate, 0.95, "positive", skewed=True)
    )
