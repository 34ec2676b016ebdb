"""How much each row moves a score, which lets any score be treated as a mean over rows."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np


class Sample(NamedTuple):
    """The predictions that a metric's ``influence`` gets. Each field has one entry for each row.

    Attributes
    ----------
    truth, predicted : ndarray
        What the metric's function gets.
    weights : ndarray
        The design weights, or ones.
    units : ndarray
        The number of each row's independent unit.
    groups : ndarray or None
        The number of each row's group, for a metric that declares a ``grouping``.
    """

    truth: np.ndarray
    predicted: np.ndarray
    weights: np.ndarray
    units: np.ndarray
    groups: np.ndarray | None = None

    def take(self, positions: np.ndarray | slice) -> "Sample":
        groups = None if self.groups is None else self.groups[positions]
        return Sample(*(column[positions] for column in self[:4]), groups)  # type: ignore[call-arg]


class Influence(NamedTuple):
    """What a metric's ``influence`` returns.

    Attributes
    ----------
    score : float
        The metric's value, or NaN where it is undefined.
    deviations : ndarray
        The score's derivative by the logarithm of each row's weight. For a mean of n losses, that
        is (loss - mean) / n.
    shares : ndarray
        The share of the score that rests on each row. For a mean of n losses, that is 1 / n.
    """

    score: float
    deviations: np.ndarray
    shares: np.ndarray


Rule = Callable[[Sample], Influence]
#: Marks the rows that count, given the true and the predicted values.
RestsOn = Callable[[np.ndarray, np.ndarray], np.ndarray]


def undefined(sample: Sample) -> Influence:
    return Influence(np.nan, np.zeros(len(sample.weights)), np.zeros(len(sample.weights)))


def weighted_mean(values: np.ndarray, weights: np.ndarray) -> Influence:
    shares = weights / weights.sum()
    mean = float(values @ weights / weights.sum())
    return Influence(mean, shares * (values - mean), shares)


def average(parts: Iterable[Influence]) -> Influence:
    """Return the influence on the mean of several scores of the same rows, if any is defined."""
    parts = list(parts)
    defined = [part for part in parts if not np.isnan(part.score)]
    if len(defined) < 2:
        return (defined or parts)[0]
    scores, deviations, shares = zip(*defined, strict=True)
    return Influence(sum(scores) / len(defined), np.mean(deviations, 0), np.mean(shares, 0))


def class_shares(codes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Give each class an equal part of the score, so that a rare one's rows count for more."""
    totals = np.bincount(codes, weights)
    return weights / totals[codes * 1] / np.count_nonzero(totals)


def on_rows(rests_on: RestsOn | None, rule: Rule, sample: Sample) -> Influence:
    """Apply a rule to the rows that count. The others have no influence and no share."""
    if rests_on is None:
        return rule(sample)
    rows, (_, deviations, shares) = np.flatnonzero(rests_on(*sample[:2])), undefined(sample)
    if not len(rows):
        return undefined(sample)
    score, deviations[rows], shares[rows] = rule(sample.take(rows))
    return Influence(score, deviations, shares)


def score_by(
    rule: Rule, y_true: Any, y_pred: Any, sample_weight: Any = None, groups: Any = None
) -> float:
    """Return a rule's score alone, so that a metric with a rule needs no second formula."""
    truth, n_rows = np.asarray(y_true), len(y_true)
    weights = np.ones(n_rows) if sample_weight is None else np.asarray(sample_weight, dtype=float)
    return rule(Sample(truth, np.asarray(y_pred), weights, np.arange(n_rows), groups)).score
