"""Three kinds of steady drift that played no part in the design of `forecast_error`."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.special import expit

Rows = tuple[np.ndarray, np.ndarray]


def turning_boundary(time: np.ndarray, rng: np.random.Generator) -> Rows:
    """Two classes, whose linear boundary turns by a right angle between the times 0 and 1."""
    X, angle = rng.standard_normal((len(time), 5)), np.pi / 2 * time
    logit = 4 * (np.cos(angle) * X[:, 0] + np.sin(angle) * X[:, 1])
    return X, (rng.random(len(time)) < expit(logit)).astype(int)


def worn_sensor(time: np.ndarray, rng: np.random.Generator) -> Rows:
    """A curved relation with heavy-tailed noise. One feature is read ever higher and noisier."""
    X = rng.standard_normal((len(time), 5))
    y = 2 * X[:, 0] + np.sin(2 * X[:, 1]) + X[:, 2] * X[:, 3] / 2 + rng.standard_t(4, len(time)) / 2
    X[:, 0] += time * rng.normal(1.5, 0.7, len(time))
    return X, y


def growing_counts(time: np.ndarray, rng: np.random.Generator) -> Rows:
    """Poisson counts whose mean grows exponentially, and triples between the times 0 and 1."""
    X = rng.standard_normal((len(time), 5))
    return X, rng.poisson(5 * 3**time * np.exp(0.3 * X[:, 0] - 0.2 * X[:, 1])).astype(float)


class Process(NamedTuple):
    draw: Callable[[np.ndarray, np.random.Generator], Rows]
    metric: str
    crowding: float
    """The density of the rows' random times grows with this power of the time."""


PROCESSES = {
    "turning_boundary": Process(turning_boundary, "error_rate", crowding=0),
    "worn_sensor": Process(worn_sensor, "mae", crowding=1),
    "growing_counts": Process(growing_counts, "mse", crowding=0),
}
