"""Continue the course of the log one-step errors, by averaging over explanations of it.

Each explanation is a Gaussian process in time, with 0 and 1 as the ends of the data. It counts by
its prior probability times the probability that it gives to the errors that were seen. The scales
are standard deviations of the log error, so they hold for any unit of loss and of time.
"""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

#: Each scale with its prior probability: a smooth trend, a random walk, and shocks to one period.
TRENDS = {0.0: 0.25, 1.0: 0.7, 4.0: 0.05}
WALKS = {0.0: 0.88, 0.5: 0.09, 2.0: 0.03}
SHOCKS = {0.0: 0.75, 0.15: 0.19, 0.6: 0.06}
BREAK, BREAK_PROBABILITY = 1.0, 0.1
#: How far a trend bends, and the extra error of a model that has an eighth of the rows.
BEND = 0.6
LEARNING, LEARNING_SD = 0.4, 0.8
LEVEL_SD = 10.0
#: No period's error is taken as exact, even if all its rows have the same loss.
LEAST_NOISE = 1e-4


class Trend(NamedTuple):
    """The forecast of the log one-step error, and how the explanations fared."""

    mean: np.ndarray
    variance: np.ndarray
    fitted: np.ndarray
    """For each past period, its log error without the sampling noise."""
    trend_probability: float
    break_probabilities: np.ndarray
    """For each past period, the probability that it is the first one after a break."""


class _Explanation(NamedTuple):
    prior: float
    covariance: np.ndarray
    has_trend: bool
    first_after_break: int = 0


def continue_trend(
    past: np.ndarray, values: np.ndarray, noise: np.ndarray, future: np.ndarray
) -> Trend:
    """Forecast `values`, seen at the times `past` with the variances `noise`."""
    times, n = np.concatenate([past, future]), len(past)
    expected = values.mean() + LEARNING * _learning(times)
    # Each time is paired with every past time, and in the last column with itself.
    partners = np.column_stack([np.tile(past, (len(times), 1)), times])
    priors, covariances, has_trend, breaks = map(
        np.array, zip(*_explanations(times[:, None], partners, past), strict=True)
    )
    cross, own = covariances[:, :, :n], covariances[:, :, n]
    seen = cross[:, :n] + np.diag(noise + LEAST_NOISE)
    precision, surprise = np.linalg.inv(seen), values - expected[:n]
    pull = precision @ surprise
    weights = softmax(np.log(priors) - (pull @ surprise + np.linalg.slogdet(seen)[1]) / 2)

    means = expected + np.einsum("eij,ej->ei", cross, pull)
    variances = own - np.sum(cross @ precision * cross, axis=2)
    mean = weights @ means
    variance = weights @ (variances + (means - mean) ** 2)
    by_break = np.bincount(breaks, weights * (breaks > 0), minlength=n)
    return Trend(mean[n:], variance[n:], mean[:n], float(weights @ has_trend), by_break)


def _learning(times: np.ndarray) -> np.ndarray:
    return 1 / (8 * times)


def _explanations(a: np.ndarray, b: np.ndarray, past: np.ndarray) -> Iterator[_Explanation]:
    """Yield each explanation, with the covariance of the log errors at the times `a` and `b`."""
    earlier, later = np.minimum(a, b) - past[0], np.maximum(a, b) - past[0]
    # An error that grows like a polynomial has a logarithm that flattens, as the root does.
    growth = 4 * (np.sqrt(a) - 1) * (np.sqrt(b) - 1)
    smooth = growth + BEND**2 * earlier**2 * (3 * later - earlier) / 6
    always = LEVEL_SD**2 + LEARNING_SD**2 * _learning(a) * _learning(b)
    for trend, walk, shock in product(TRENDS, WALKS, SHOCKS):
        prior = TRENDS[trend] * WALKS[walk] * SHOCKS[shock] * (1 - BREAK_PROBABILITY)
        irregular = walk**2 * earlier + shock**2 * (a == b)
        yield _Explanation(prior, always + trend**2 * smooth + irregular, trend > 0)
    for trend, first in product(TRENDS, range(1, len(past))):
        prior = TRENDS[trend] * BREAK_PROBABILITY / (len(past) - 1)
        step = BREAK**2 * (np.minimum(a, b) >= past[first])
        yield _Explanation(prior, always + trend**2 * smooth + step, trend > 0, first)
