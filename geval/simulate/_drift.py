"""Regression data whose features and labels change with time."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from geval._base.checks import RandomState, as_generator, check_count
from geval.simulate._drift_process import COEFFICIENTS, END_OF_DATA, DriftProcess


@dataclass(frozen=True, repr=False)
class DriftData:
    """A data set from :func:`drift`, which knows the true error of any model at any time.

    Attributes
    ----------
    X, y, time : ndarray
        The five features, the target and the time of each row.
    """

    X: np.ndarray
    y: np.ndarray
    time: np.ndarray
    _process: DriftProcess

    def __repr__(self) -> str:
        return f"DriftData({len(self.y)} rows from time 0 to {END_OF_DATA})"

    def true_error(self, model: Any, time: ArrayLike, *, time_as_feature: bool = False) -> float:
        """Return a fitted model's mean squared error on new rows of a given time.

        Parameters
        ----------
        model : fitted estimator
        time : float or array-like
            An instant; the data end at 0.8. Several instants give the mean of their errors, so
            ``np.linspace(0.8, 0.9, 11)`` stands for the next season.
        time_as_feature : bool
            Whether the model was fitted with the time as a sixth feature.
        """
        times = np.ravel(np.asarray(time, dtype=float))
        if times.size == 0:
            raise ValueError("`time` is empty. Give at least one instant, such as 0.8.")
        X, expected, weights = self._process.test_points(times, np.random.default_rng(0))
        X = X.reshape(-1, len(COEFFICIENTS))
        if time_as_feature:
            X = np.column_stack([X, np.repeat(times, len(weights))])
        misses = np.reshape(model.predict(X), expected.shape) - expected
        return float(np.mean(misses**2 @ weights + self._process.noise_variance(times)))


def drift(
    n: int = 1000,
    *,
    feature_drift: str = "none",
    label_drift: str = "none",
    shape: str = "linear",
    break_time: float | None = None,
    cycle: float | None = None,
    random_state: RandomState = None,
) -> DriftData:
    """Draw the drifting data of Hornung et al., or a variant with abrupt or recurring drift.

    The target is ``intercept + 2 * x1 - x2 + 2 * x3 + noise``, with five independent normal
    features of variance 1. Time is not a feature. Ten seasons fill the times from 0 to 1: the
    first eight are the data, and the last two are the future.

    Parameters
    ----------
    n : int
        The number of rows, evenly spaced from time 0 to 0.8.
    feature_drift : {"none", "weak", "medium", "strong"}
        The means of x1, x2 and x3 move from 0 to d, d/2 and -d, where d is 0, 2, 4 or 8.
    label_drift : {"none", "weak", "medium", "strong"}
        The intercept moves from 0 to d, and the noise variance from 1 to d. With "none", both
        stay where they are.
    shape : {"linear", "abrupt", "recurring"}
        That move is made steadily between the times 0 and 1, as in the paper; or at once, at
        `break_time`; or there and back again, along a sine wave, in every `cycle`.
    break_time : float, optional
        For abrupt drift, the first instant of the new state.
    cycle : float, optional
        For recurring drift, the length of one cycle.
    random_state : int, Generator or None

    Examples
    --------
    >>> from geval.simulate import drift
    >>> drift(500, label_drift="strong", shape="abrupt", break_time=0.25, random_state=0)
    DriftData(500 rows from time 0 to 0.8)
    """
    process = DriftProcess(feature_drift, label_drift, shape, break_time, cycle)
    time = np.linspace(0, END_OF_DATA, check_count(n, "n"))
    rng = as_generator(random_state)
    X = process.feature_means(time) + rng.standard_normal((n, len(COEFFICIENTS)))
    noise = rng.normal(0, np.sqrt(process.noise_variance(time)))
    return DriftData(X, process.intercept(time) + X @ COEFFICIENTS + noise, time, process)
