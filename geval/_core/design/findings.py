"""What in a data set can mislead an estimate, even under the right scheme."""

from typing import Any

import numpy as np
import pandas as pd

from geval._base.findings import Finding, advisory, urgent
from geval._base.text import format_number, list_some
from geval._core.data import Data
from geval._core.design.future import Future
from geval._core.design.schemes import FEW_IN_A_CLASS
from geval._core.structure import Structure
from geval.metrics import effective_sample_size

VERY_FEW_GROUPS = 20
LOPSIDED = 0.9  # the largest class, as a share of the rows
DOMINATED = 0.25  # the effective sample size, as a share of the rows


def faults_in_data(data: Data, future: Future) -> list[Finding | None]:
    """Return what is amiss under any splitter."""
    labels = data.target.strata
    return [
        *([] if labels is None else [_rare_classes(labels), _one_class_dominates(labels)]),
        _more_features_than_rows(data),
        *(_few_groups(data, name) for name in future.groups),
        *faults_in_weights(data.structure),
    ]


def faults_in_weights(structure: Structure) -> list[Finding | None]:
    if (weights := structure.weights) is None:
        return []
    return [_dominant_weights(weights), _misscaled_weights(weights, structure.population_size)]


def _rare_classes(targets: np.ndarray) -> Finding | None:
    sizes = pd.Series(targets).value_counts(ascending=True)
    rare = sizes[sizes < FEW_IN_A_CLASS]
    # Classes that are all small and alike are just a small sample, which the scheme allows for.
    rare = rare[(rare < 10) | (rare < sizes.max() / 5)]
    if rare.empty:
        return None
    labels = rare.index.tolist()
    others = f", and few have {list_some(labels[1:])}" if len(labels) > 1 else ""
    text = (
        f"Rare classes: only {rare.min()} of {len(targets)} rows have the label "
        f"{list_some(labels[:1])}{others}. A score that depends on them rests on a small sample"
    )
    return advisory("rare_classes", text, "short_guideline", classes=labels, n_rows=rare.tolist())


def _one_class_dominates(targets: np.ndarray) -> Finding | None:
    sizes = pd.Series(targets).value_counts()
    # A class that is rare in number has its own finding.
    if sizes.max() < LOPSIDED * len(targets) or len(sizes) == 1 or sizes.min() < FEW_IN_A_CLASS:
        return None
    share = float(sizes.max() / len(targets))
    text = (
        f"One class dominates: always predicting {list_some(sizes.index[:1].tolist())} has an "
        f"error rate of {format_number(1 - share, 2)}, so a low error rate says little. Look at "
        f"'roc_auc' and 'brier' too, and tune any threshold inside the model"
    )
    return advisory("one_class_dominates", text, "evaluating_classifiers", share=share)


def _more_features_than_rows(data: Data) -> Finding | None:
    shape: tuple[int, ...] = getattr(data.X, "shape", ())
    if len(shape) != 2 or shape[1] <= data.n_rows:
        return None
    text = (
        f"More features than rows: {shape[1]:,} against {data.n_rows:,}. Some will match the "
        f"target by chance, so select features only inside a pipeline, and never before the split"
    )
    return advisory("more_features_than_rows", text, "leakage", n_features=shape[1])


def _few_groups(data: Data, name: Any) -> Finding | None:
    groups = data.structure.groups
    if groups is None or (n_groups := groups.count(name)) >= VERY_FEW_GROUPS:
        return None
    column = f" in {name!r}" if len(groups.labels) > 1 else ""
    text = (
        f"Few groups: there are {n_groups}{column}. The estimate is noisy however many rows they "
        f"have, and it tends to be pessimistic, as each model is fitted without some of them"
    )
    return advisory("few_units", text, "clustered_data", column=name, n_units=n_groups)


def _misscaled_weights(weights: np.ndarray, population_size: float | None) -> Finding | None:
    total = float(weights.sum())
    if population_size is None or 1 / 3 < total / population_size < 3:
        return None
    gap = (
        f"`weights` add up to {format_number(total)}, far from population_size={population_size:g}"
    )
    if weights.min() < 1 or np.isclose(weights.mean(), 1):
        raise ValueError(
            f"{gap}, and they cannot be 1 / inclusion probability. If they were rescaled, leave "
            f"`population_size` out; if they are probabilities, pass their inverses."
        )
    text = (
        f"{gap}, which scales the estimate by as much. Check both, or leave `population_size` out"
    )
    return urgent("misscaled_weights", text, "unequal_sampling", total=total)


def _dominant_weights(weights: np.ndarray) -> Finding | None:
    if (size := effective_sample_size(weights)) >= DOMINATED * len(weights):
        return None
    text = (
        f"A few `weights` dominate: the effective sample size is {format_number(size)} of "
        f"{len(weights)} rows, so the estimate is noisy. Check the largest weights; capping them "
        f"trades that noise for bias"
    )
    return urgent("dominant_weights", text, "unequal_sampling", effective_sample_size=size)
