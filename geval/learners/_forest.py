"""Compiled random forests that behave as R's ranger does in the paper."""

import math
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from geval._base.checks import RandomState, as_seed, check_count
from geval.learners._forest_direct import (
    CLASSIFICATION_MIN_SPLIT,
    REGRESSION_MIN_SPLIT,
    SUBSAMPLE_SHARE,
    share_of,
)
from geval.learners._threads import in_threads
from geval.learners._tree_ensemble import (
    add_predictions,
    grow_trees,
    prepare_training_set,
    to_fixed_point,
)


class _Forest(BaseEstimator):
    """What the two forests share: settings, threads, and the mean over trees."""

    n_estimators: int
    max_features: int | float | str | None
    min_samples_split: int
    bootstrap: bool
    max_samples: int | float | None
    n_jobs: int | None
    random_state: RandomState

    def _grow(self, X: np.ndarray, targets: np.ndarray, n_classes: int) -> None:
        n_trees = check_count(self.n_estimators, "n_estimators")
        if not isinstance(self.bootstrap, bool | np.bool_):
            raise ValueError(f"bootstrap={self.bootstrap!r} is not allowed. Use True or False.")
        training = prepare_training_set(
            X,
            targets,
            n_classes,
            n_draws=_count_draws(self.max_samples, len(X)),
            replace=self.bootstrap,
            max_features=_count_features(self.max_features, X.shape[1]),
            min_samples_split=check_count(self.min_samples_split, "min_samples_split", minimum=2),
            seed=as_seed(self.random_state),
        )
        self._trees = in_threads(lambda a, b: grow_trees(training, a, b), n_trees, self.n_jobs)

    def _mean_over_trees(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self)
        rows = validate_data(
            self, X, reset=False, skip_check_array=_is_ready(X), dtype=np.float64, order="C"
        )
        sums = np.zeros((len(rows), self._trees[0].value.shape[1]))

        # Threads share out the rows, so that every sum runs over the trees in the same order.
        def add(start: int, stop: int) -> None:
            for trees in self._trees:
                add_predictions(trees, rows[start:stop], sums[start:stop])

        in_threads(add, len(rows), self.n_jobs)
        return sums / sum(len(trees.roots) - 1 for trees in self._trees)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_trees")


class ForestRegressor(RegressorMixin, _Forest):
    """A compiled random forest for regression, with the defaults of R's ranger.

    Use it where a forest is fitted many times to small or medium data, as in repeated
    cross-validation. For missing values, sparse input, sample weights or feature importances, use
    scikit-learn's forest. The first fit after installing compiles the code, which takes a while.

    Parameters
    ----------
    n_estimators : int, default=500
        The number of trees.
    max_features : {"sqrt", "log2"}, int, float or None, default="sqrt"
        The features tried per node: a rule, a count, a share (rounded down), or None for all.
        A node is a leaf if none of those tried can split it; scikit-learn would try more.
    min_samples_split : int, default=6
        A node with fewer draws is a leaf. A row drawn twice counts twice, unlike in scikit-learn.
    bootstrap : bool, default=True
        Whether each tree draws its rows with replacement.
    max_samples : int, float or None, default=None
        The draws per tree, with or without replacement: a count, a share of the rows (rounded
        down), or None for as many as there are rows.
    n_jobs : int, optional
        The number of threads, or -1 for one per core. It never changes a prediction.
    random_state : int, Generator or RandomState, optional
        An integer gives the same forest every time.

    Examples
    --------
    >>> import numpy as np
    >>> from geval.learners import ForestRegressor
    >>> X = np.arange(40.0).reshape(40, 1)
    >>> forest = ForestRegressor(random_state=0).fit(X, np.repeat([1.0, 3.0], 20))
    >>> forest.predict([[5.0], [35.0]])
    array([1., 3.])
    """

    def __init__(
        self,
        n_estimators: int = 500,
        *,
        max_features: int | float | str | None = "sqrt",
        min_samples_split: int = REGRESSION_MIN_SPLIT,
        bootstrap: bool = True,
        max_samples: int | float | None = None,
        n_jobs: int | None = None,
        random_state: RandomState = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_features = max_features
        self.min_samples_split = min_samples_split
        self.bootstrap = bootstrap
        self.max_samples = max_samples
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Grow the trees, with cuts that lower the squared error most."""
        rows, values = validate_data(
            self, X, y, skip_check_array=_is_ready(X, y), dtype=np.float64, y_numeric=True
        )
        targets, centre, unit = to_fixed_point(np.array(values, dtype=np.float64), len(rows))
        self._grow(rows, targets, 0)
        self._centre, self._unit = centre, unit
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return the mean of the trees' predictions."""
        mean = self._mean_over_trees(X)[:, 0]
        return self._centre + self._unit * mean


class ForestClassifier(ClassifierMixin, _Forest):
    """A compiled random forest of class probabilities, after R's ranger.

    Use it where a forest is fitted many times to small or medium data, as at each node of a
    :class:`TopDownClassifier`. For missing values, sparse input, weights or feature importances,
    use scikit-learn's forest. The first fit after installing compiles the code, which takes a
    while.

    Parameters
    ----------
    n_estimators : int, default=500
        The number of trees.
    max_features : {"sqrt", "log2"}, int, float or None, default="sqrt"
        The features tried per node: a rule, a count, a share (rounded down), or None for all.
        A node is a leaf if none of those tried can split it; scikit-learn would try more.
    min_samples_split : int, default=11
        A node with fewer draws is a leaf. A row drawn twice counts twice, unlike in scikit-learn.
    bootstrap : bool, default=False
        Whether each tree draws its rows with replacement.
    max_samples : int, float or None, default=0.667
        The draws per tree, with or without replacement: a count, a share of the rows (rounded
        down), or None for as many as there are rows.
    n_jobs : int, optional
        The number of threads, or -1 for one per core. It never changes a prediction.
    random_state : int, Generator or RandomState, optional
        An integer gives the same forest every time.

    Attributes
    ----------
    classes_ : ndarray
        The sorted labels, in the order of the columns of `predict_proba`.

    Examples
    --------
    >>> import numpy as np
    >>> from geval.learners import ForestClassifier
    >>> X = np.arange(40.0).reshape(40, 1)
    >>> forest = ForestClassifier(random_state=0).fit(X, np.repeat(["low", "high"], 20))
    >>> forest.predict([[5.0], [35.0]]).tolist()
    ['low', 'high']
    """

    def __init__(
        self,
        n_estimators: int = 500,
        *,
        max_features: int | float | str | None = "sqrt",
        min_samples_split: int = CLASSIFICATION_MIN_SPLIT,
        bootstrap: bool = False,
        max_samples: int | float | None = SUBSAMPLE_SHARE,
        n_jobs: int | None = None,
        random_state: RandomState = None,
    ) -> None:
        self.n_estimators = n_estimators
        self.max_features = max_features
        self.min_samples_split = min_samples_split
        self.bootstrap = bootstrap
        self.max_samples = max_samples
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Grow the trees, with cuts that lower the Gini impurity most."""
        rows, labels = validate_data(self, X, y, skip_check_array=_is_ready(X, y), dtype=np.float64)
        if labels.dtype.kind not in "biu":
            check_classification_targets(labels)
        classes, codes = np.unique(labels, return_inverse=True)
        self._grow(rows, codes, len(classes))
        self.classes_ = classes
        return self

    def predict_proba(self, X: ArrayLike) -> np.ndarray:
        """Return the mean over trees of the leaves' class shares."""
        return self._mean_over_trees(X)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Return the most probable class, or the first of several."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]


def _is_ready(X: Any, *targets: Any) -> bool:
    """Tell whether scikit-learn's check of the arrays would hand them back as they are.

    That check takes a tenth of a small forest's time, and threads cannot share it.
    """
    arrays = [X, *targets]
    return (
        all(type(array) is np.ndarray and array.dtype.kind in "biuf" for array in arrays)
        and (X.ndim == 2 and X.size > 0 and X.dtype == np.float64 and X.flags.c_contiguous)
        and all(y.shape == (len(X),) for y in targets)
        and all(np.isfinite(array).all() for array in arrays)
    )


def _count_draws(max_samples: Any, n_rows: int) -> int:
    return _count_or_share(max_samples, "max_samples", n_rows, "rows", "or None for all")


def _count_features(max_features: Any, n_features: int) -> int:
    rules = {"sqrt": math.isqrt(n_features), "log2": max(1, n_features.bit_length() - 1)}
    if isinstance(max_features, str) and max_features in rules:
        return rules[max_features]
    others = "'sqrt', 'log2', or None for all"
    return _count_or_share(max_features, "max_features", n_features, "features", others)


def _count_or_share(value: Any, name: str, total: int, things: str, others: str) -> int:
    if value is None:
        return total
    if isinstance(value, Integral):
        if not isinstance(value, bool) and 1 <= int(value) <= total:
            return int(value)
    elif isinstance(value, Real) and 0 < float(value) <= 1:
        return share_of(total, float(value))
    raise ValueError(
        f"{name}={value!r} is not allowed where `X` has {total} {things}. "
        f"Use an integer from 1 to {total}, a share in (0, 1], {others}."
    )
