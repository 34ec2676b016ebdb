"""The arithmetic of Efron and Tibshirani's .632 and .632+ estimates, on any loss."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

IN_BAG, OUT_OF_BAG = 0.632, 0.368
_MAX_PAIRS, _VALUES_PER_BATCH = 4_000_000, 200_000


def out_of_bag_loss(
    held_out: Iterable[tuple[np.ndarray, np.ndarray]],
    n_rows: int,
    weights: np.ndarray | None = None,
) -> float:
    """Average each row's losses over the splits that left it out, and then average those rows."""
    totals, counts = np.zeros(n_rows), np.zeros(n_rows)
    for rows, losses in held_out:
        totals[rows] += losses
        counts[rows] += 1
    tested = counts > 0
    return float(
        np.average(
            totals[tested] / counts[tested], weights=None if weights is None else weights[tested]
        )
    )


def no_information_loss(
    losses: Callable[[Any, Any], np.ndarray],
    y: np.ndarray,
    predictions: np.ndarray,
    rng: np.random.Generator,
    weights: np.ndarray | None = None,
) -> float:
    """Return the mean loss over all pairs of a target and a prediction, or millions of them."""
    n = len(y)
    # The n rotations of any order of the predictions make every pair once.
    order, n_rotations = rng.permutation(n), min(n, max(1, _MAX_PAIRS // n))
    # A prediction may hold a probability for each class, so a batch counts values and not rows.
    step, total, total_weight = max(1, _VALUES_PER_BATCH // predictions.size), 0.0, 0.0
    for first in range(0, n_rotations, step):
        rotations = np.arange(first, min(first + step, n_rotations))
        own = np.tile(np.arange(n), len(rotations))
        partners = order[(np.arange(n) + rotations[:, None]).ravel() % n]
        weight = np.ones(len(own)) if weights is None else weights[own] * weights[partners]
        total += (weight * losses(y[own], predictions[partners])).sum()
        total_weight += weight.sum()
    return float(total / total_weight)


def point632(apparent: float, out_of_bag: float) -> float:
    return OUT_OF_BAG * apparent + IN_BAG * out_of_bag


def point632_plus(apparent: float, out_of_bag: float, no_information: float) -> float:
    """Move the .632 estimate towards the out-of-bag loss, the more so the more the fit overfits."""
    gap = min(out_of_bag, no_information) - apparent
    overfitting = gap / (no_information - apparent) if gap > 0 else 0.0
    extra_weight = OUT_OF_BAG * IN_BAG * overfitting / (1 - OUT_OF_BAG * overfitting)
    return point632(apparent, out_of_bag) + gap * extra_weight
