"""Learn what a metric does not declare, by scoring changed samples. NaN stands for undefined."""

import math
import warnings
from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from scipy.linalg import hadamard

from geval.metrics import Influence, RestsOn, Sample, undefined

_MOST_CLASSES = 10
#: With this many rows in the rarest class, one more row is too small a step to matter.
_PLENTY = 5000


def from_half_samples(score: Callable[[Sample], float], sample: Sample) -> Influence:
    """Find each unit's influence on any score, by scoring balanced halves of the units.

    For a mean this is exact. Unlike the jackknife, it also works for a median.
    """
    units, shares = pd.factorize(sample.units)[0], sample.weights / sample.weights.sum()
    unit_shares = np.bincount(units, shares)
    # In their own order, sorted rows would put a whole class into one half.
    columns = 1 + np.random.default_rng(0).permutation(len(unit_shares))
    signs = hadamard(2 ** len(unit_shares).bit_length())[:, columns]
    contrasts = np.zeros(len(signs))
    with warnings.catch_warnings(action="ignore"):
        if np.isnan(whole := score(sample)):
            return undefined(sample)
        for number, is_first in enumerate(signs > 0):
            if is_first.any() and not is_first.all():
                first, share = is_first[units], unit_shares @ is_first
                a, b = (score(sample.take(half.nonzero()[0])) for half in (first, ~first))
                contrasts[number] = 2 * share * (1 - share) * (a - b)
    # A half may lack a class. The other halves then make up for its part of the variance.
    is_known = np.isfinite(contrasts)
    by_unit = contrasts[is_known] @ signs[is_known] / np.sqrt(len(signs) * is_known.sum())
    return Influence(whole, (by_unit / unit_shares)[units] * shares, shares)


def rows_that_count(score: Callable[[Sample], float], classes: np.ndarray) -> RestsOn | None:
    """Find the cells of a confusion matrix that a metric of predicted classes ignores."""
    if not 2 <= (n_classes := len(classes)) <= _MOST_CLASSES:
        return None
    # Cells of different sizes, so that no two effects cancel.
    cells = np.arange(n_classes**2).repeat(np.arange(n_classes**2) ** 2 % 11 + 2)
    truth, predicted = (classes[codes] for codes in np.divmod(cells, n_classes))
    table = Sample(truth, predicted, np.ones(len(cells)), cells)
    with warnings.catch_warnings(action="ignore"):
        whole = score(table)

        def changes(is_kept: np.ndarray) -> bool:
            return not math.isclose(score(table.take(is_kept)), whole, rel_tol=1e-12)

        counts = np.array([changes(cells != cell) for cell in range(n_classes**2)])
        if counts.all() or not counts.any() or changes(counts[cells]):
            return None
    return partial(_in_cells, pd.Index(classes), counts.reshape(n_classes, n_classes))


def _in_cells(
    classes: pd.Index, counts: np.ndarray, truth: np.ndarray, predicted: np.ndarray
) -> np.ndarray:
    rows, columns = classes.get_indexer(truth), classes.get_indexer(predicted)
    return counts[rows, columns] | (columns < 0)


def largest_step(
    score: Callable[[Sample], float], sample: Sample, extremes: list[np.ndarray], *, is_label: bool
) -> float:
    """Return how far the score moves if one more row is predicted wrongly, and not rightly.

    The row is like those that `extremes` marks. It gets their label, or their typical prediction.
    """
    if min(marked.sum() for marked in extremes) >= _PLENTY:
        return 0.0
    typical = [
        int(marked.argmax()) if is_label else _median_row(sample, marked) for marked in extremes
    ]
    answers = sample.truth if is_label else sample.predicted
    weight = sample.weights @ sample.weights / sample.weights.sum()
    scores = []
    with warnings.catch_warnings(action="ignore"):
        for row, other in product(typical, repeat=2):
            more = sample.take(np.append(np.arange(len(answers)), row))
            more.weights[-1] = weight
            predicted = np.concatenate([sample.predicted, answers[[other]]])
            scores.append(score(more._replace(predicted=predicted)))
    defined = [value for value in scores if not np.isnan(value)]
    return float(np.ptp(defined)) if defined else 0.0


def _median_row(sample: Sample, marked: np.ndarray) -> int:
    rows = np.flatnonzero(marked)
    values = sample.predicted.reshape(len(marked), -1)[rows, -1]
    return int(rows[np.argpartition(values, len(rows) // 2)[len(rows) // 2]])
