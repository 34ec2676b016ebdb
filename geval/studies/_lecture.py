"""The two learners of the lecture's studies, each with the data that it is fitted to."""

from abc import ABC, abstractmethod
from collections.abc import Iterable

import numpy as np
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import LeaveOneOut

from geval._base.splitting import Split
from geval._core.fitting.leave_one_out import exact_leave_one_out
from geval.metrics import mistakes, mse, squared_errors
from geval.simulate import LINEAR_COEFFICIENT, linear_gaussian, spirals
from geval.studies._regression import least_squares
from geval.studies._study import Row

TREE_SETTINGS = {"min_samples_split": 20, "min_samples_leaf": 7}
# The true error then has a Monte Carlo error of 0.003, against a spread of 0.01 or more.
TRUTH_ROWS = 10_000
#: The splits that the study `subsampling` averages.
SUBSAMPLES = 50


class Experiment(ABC):
    """One simulated data set, and a learner that can be fitted to any of its rows."""

    learner: str
    metric: str
    X: np.ndarray
    y: np.ndarray

    @abstractmethod
    def predict(self, train: np.ndarray, X_test: np.ndarray) -> np.ndarray:
        """Fit to the rows at the positions `train`, and predict."""

    @abstractmethod
    def losses(self, y: np.ndarray, predictions: np.ndarray) -> np.ndarray:
        """Return the loss of each prediction."""

    @abstractmethod
    def true_error(self, rng: np.random.Generator) -> float:
        """Return the error, on new rows, of the model fitted to all rows."""

    def held_out_losses(self, train: np.ndarray, test: np.ndarray) -> np.ndarray:
        return self.losses(self.y[test], self.predict(train, self.X[test]))

    def scores(self, splits: Iterable[Split]) -> np.ndarray:
        return np.array([self.held_out_losses(train, test).mean() for train, test in splits])

    def fitted_values(self) -> np.ndarray:
        return self.predict(np.arange(len(self.y)), self.X)

    def leave_one_out(self) -> float:
        return float(self.scores(LeaveOneOut().split(self.X)).mean())

    def row(self, method: str, value: float) -> Row:
        return Row(self.learner, method, self.metric, float(value))


class LeastSquaresExperiment(Experiment):
    learner, metric = "linear", "mse"
    losses = staticmethod(squared_errors)  # type: ignore[assignment]

    def __init__(self, n: int, rng: np.random.Generator) -> None:
        self.X, self.y = linear_gaussian(n, random_state=rng)

    def predict(self, train: np.ndarray, X_test: np.ndarray) -> np.ndarray:
        intercept, coefficients = least_squares(self.X[train], self.y[train])
        return intercept + X_test @ coefficients

    def true_error(self, rng: np.random.Generator) -> float:
        # The features and the noise are independent and standard normal.
        intercept, coefficients = least_squares(self.X, self.y)
        return float(1 + intercept**2 + np.sum((coefficients - LINEAR_COEFFICIENT) ** 2))

    def leave_one_out(self) -> float:
        predictions = exact_leave_one_out(LinearRegression(), self.X, self.y)
        return super().leave_one_out() if predictions is None else mse(self.y, predictions)


class SpiralsExperiment(Experiment):
    learner, metric = "tree", "error_rate"
    losses = staticmethod(mistakes)  # type: ignore[assignment]

    def __init__(self, n: int, rng: np.random.Generator) -> None:
        # Imported here so that loading results does not load numba.
        from geval.learners import BinaryTree

        self.X, self.y = spirals(n, random_state=rng)
        self._tree = BinaryTree(self.X, self.y, **TREE_SETTINGS)

    def predict(self, train: np.ndarray, X_test: np.ndarray) -> np.ndarray:
        return self._tree.fit_predict(train, X_test)

    def true_error(self, rng: np.random.Generator) -> float:
        X_new, y_new = spirals(TRUTH_ROWS, random_state=rng)
        return float(self.losses(y_new, self.predict(np.arange(len(self.y)), X_new)).mean())
