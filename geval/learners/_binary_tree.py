"""A two-class tree for simulations that refit it to many subsets of one data set.

It is scikit-learn's ``DecisionTreeClassifier``, except that the first of two equally good
features wins, and that it grows only the branches that a test row reaches.
"""

import numpy as np

from geval.learners._tree_compile import allocator, kernel


class BinaryTree:
    """Sort the rows once, for all later fits. The classes in `y` are 0 and 1."""

    def __init__(
        self, X: np.ndarray, y: np.ndarray, *, min_samples_split: int, min_samples_leaf: int
    ) -> None:
        self._columns = np.ascontiguousarray(X.T, dtype=np.float64)
        self._y = np.asarray(y, dtype=np.int64)
        self._order = np.argsort(self._columns, axis=1, kind="stable")
        self._limits = min_samples_split, min_samples_leaf

    def fit_predict(self, train: np.ndarray, X_test: np.ndarray) -> np.ndarray:
        """Fit to the rows at the positions `train`, which may repeat, and predict."""
        counts = np.bincount(train, minlength=len(self._y))
        rows = np.repeat(self._order, counts[self._order].ravel()).reshape(len(self._order), -1)
        test_columns = np.ascontiguousarray(X_test.T, dtype=np.float64)
        return _fit_predict(self._columns, self._y, rows, test_columns, *self._limits)


@kernel
def _fit_predict(
    columns: np.ndarray,
    y: np.ndarray,
    all_rows: np.ndarray,
    test_columns: np.ndarray,
    min_split: int,
    min_leaf: int,
) -> np.ndarray:
    predictions = np.empty(test_columns.shape[1], dtype=np.int64)
    # A node is its training rows, sorted once by each feature, and the test rows that reach it.
    nodes = [(all_rows, np.arange(len(predictions)))]
    while nodes:
        rows, test = nodes.pop()
        size, ones = rows.shape[1], y[rows[0]].sum()
        feature, n_left = -1, 0
        if len(test) and size >= min_split and 0 < ones < size:
            feature, n_left = _best_split(columns, y, rows, ones, min_leaf)
        if feature < 0:
            predictions[test] = 2 * ones > size
            continue
        values = columns[feature]
        threshold = (values[rows[feature, n_left - 1]] + values[rows[feature, n_left]]) / 2
        flat = rows.ravel()
        goes_left = values[flat] <= threshold
        test_goes_left = test_columns[feature][test] <= threshold
        nodes.append((flat[goes_left].reshape(len(rows), -1), test[test_goes_left]))
        nodes.append((flat[~goes_left].reshape(len(rows), -1), test[~test_goes_left]))
    return predictions


@allocator
def _best_split(
    columns: np.ndarray, y: np.ndarray, rows: np.ndarray, ones: int, min_leaf: int
) -> tuple[int, int]:
    """Return the feature and the left size with the least Gini impurity; the feature may be -1."""
    size = rows.shape[1]
    least, best = np.inf, (-1, 0)
    for feature in range(len(rows)):
        values, ordered, ones_left = columns[feature], rows[feature], 0
        for n_left in range(1, size - min_leaf + 1):
            ones_left += y[ordered[n_left - 1]]
            if n_left < min_leaf or values[ordered[n_left - 1]] == values[ordered[n_left]]:
                continue
            n_right, ones_right = size - n_left, ones - ones_left
            # One division of exact integers, so equal impurities stay equal.
            impurity = (
                ones_left * (n_left - ones_left) * n_right
                + ones_right * (n_right - ones_right) * n_left
            ) / (n_left * n_right)
            if impurity < least:
                least, best = impurity, (feature, n_left)
    return best
