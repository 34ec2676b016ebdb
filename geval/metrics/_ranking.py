"""Metrics of how well predictions rank the rows of one class above all others."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from geval.metrics._influence import Influence, Sample, class_shares, score_by, undefined
from geval.metrics._metric import Metric, from_influence


def _roc_auc(y_true: Any, y_pred: Any, sample_weight: Any = None, groups: Any = None) -> float:
    """Return the share of pairs in the right order. On a small fold, scikit-learn takes 3 ms."""
    if groups is not None:
        return score_by(_auc, y_true, y_pred, sample_weight, groups)
    ranks = np.unique(y_pred, return_inverse=True)[1]
    weights = np.ones(len(ranks)) if sample_weight is None else np.asarray(sample_weight)
    ones, zeros = np.bincount(ranks, weights * y_true), np.bincount(ranks, weights * ~y_true)
    # Counting from one half keeps the AUC of a constant prediction exact.
    lead = zeros.cumsum() - zeros / 2 - zeros.sum() / 2
    return float(np.clip(0.5 + ones @ lead / (ones.sum() * zeros.sum()), 0, 1))


def _auc(sample: Sample, *, within_groups: bool = False) -> Influence:
    """DeLong's placement values. A pair inside one unit counts once for it, and not twice."""
    order, groups = np.argsort(sample.predicted), sample.groups

    def counted(sets: np.ndarray) -> np.ndarray:
        if groups is None:
            return _pairs(sample, order, sets)
        cells = pd.factorize(sets * (groups.max() + 1) + groups)[0] if sets.any() else groups
        of_one_group = _pairs(sample, order, cells)
        return of_one_group if within_groups else _pairs(sample, order, sets) - of_one_group

    leads, pairs = counted(np.zeros(len(order), dtype=int))
    n_pairs = pairs @ sample.truth
    n_possible = (sample.weights @ sample.truth) * (sample.weights @ ~sample.truth)
    if n_pairs <= 1e-12 * n_possible:
        return undefined(sample)
    lead = float(np.clip(leads @ sample.truth / n_pairs, -0.5, 0.5))
    if np.bincount(sample.units).max() > 1:
        leads, pairs = np.stack([leads, pairs]) - counted(sample.units) / 2
    return Influence(0.5 + lead, (leads - lead * pairs) / n_pairs, pairs / n_pairs)


def _pairs(sample: Sample, order: np.ndarray, sets: np.ndarray) -> np.ndarray:
    """Weigh each row's pairs within its set: half of those in order less the others, and all."""
    if sets.any():  # small integers are sorted in linear time
        order = order[np.argsort(sets.astype(np.min_scalar_type(sets.max()))[order], kind="stable")]
    is_positive, values, weights, sets = (column[order] for column in (*sample[:3], sets))
    is_new = (values[1:] != values[:-1]) | (sets[1:] != sets[:-1])
    ranks, below, total = np.concatenate([[0], is_new.cumsum()]), [], []
    for of_class in (weights * ~is_positive, weights * is_positive):
        at_rank, in_set = np.bincount(ranks, of_class), np.bincount(sets, of_class)
        up_to_middle = (in_set.cumsum() - in_set / 2)[sets]
        below.append((at_rank.cumsum() - at_rank / 2)[ranks] - up_to_middle)
        total.append(in_set[sets])
    found = np.empty((2, len(order)))
    found[0, order] = weights * np.where(is_positive, below[0], -below[1])
    found[1, order] = weights * np.where(is_positive, *total)
    return found


def _average_precision(sample: Sample) -> Influence:
    is_positive, weights = sample.truth, sample.weights
    if is_positive.all() == is_positive.any():
        return undefined(sample)
    ranks = np.unique(-sample.predicted, return_inverse=True)[1]
    positives, flagged = np.bincount(ranks, weights * is_positive), np.bincount(ranks, weights)
    precision, recall_gain = positives.cumsum() / flagged.cumsum(), positives / positives.sum()
    area = float(precision @ recall_gain)
    # A row also changes the precision at every threshold that flags it.
    pull = (recall_gain / flagged.cumsum())[::-1]
    as_hit, as_flag = pull.cumsum()[::-1], (pull * precision[::-1]).cumsum()[::-1]
    own = (precision - area) / positives.sum() + as_hit
    deviations = weights * (is_positive * own[ranks] - as_flag[ranks])
    return Influence(area, deviations, class_shares(is_positive, weights))


_RANKING: dict[str, Any] = {
    **{"target": "classes", "response": "proba", "against_rest": True, "form": "ranking"},
    **{"greater_is_better": True, "range": (0, 1)},
}
_AUC: dict[str, Any] = _RANKING | {"symmetric": True, "combines": "pairs"}
METRICS = [
    Metric(_roc_auc, name="roc_auc", words="AUC", influence=_auc, grouping="across", **_AUC),
    from_influence(
        partial(_auc, within_groups=True),
        name="roc_auc_within_groups",
        words="AUC within groups",
        grouping="within",
        **_AUC,
    ),
    from_influence(_average_precision, name="average_precision", **_RANKING),
]
