"""Spend fits on repeating the splits, which steadies an interval and shows the luck of the fit."""

import copy
import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sklearn.model_selection import KFold, RepeatedKFold, RepeatedStratifiedKFold, StratifiedKFold

from geval._base.checks import RandomState, as_seed
from geval._base.findings import Finding
from geval._core.data import Data
from geval._core.design.design import Design, choose_design
from geval._core.fitting.engine import Engine
from geval._core.fitting.models import are_classifiers
from geval._core.inference.contributions import Tested
from geval._core.scoring import Scorer, check_aggregate
from geval.metrics._metric import Metric
from geval.splitters import CombinedCV

FITS = 50
_REPEATED = {KFold: RepeatedKFold, StratifiedKFold: RepeatedStratifiedKFold}


def with_repeats(design: Design) -> Design:
    """Repeat our own random folds until there are about `FITS` splits. A user's `cv` stays."""
    cv, counts = design.cv, [codes.max() + 1 for codes in design.clusters]
    # Splits in time or space are fixed, and so is leaving out one unit at a time.
    if not design.is_default or not counts:
        return design
    parts = cv.splitters if isinstance(cv, CombinedCV) else [cv]
    n_folds = math.prod(map(_count_folds, parts))
    if all(_count_folds(part) >= max(counts) for part in parts if _is_dealt(part)):
        return design
    n_repeats = math.ceil(FITS / n_folds)
    if n_repeats <= getattr(cv, "n_repeats", 1):
        return design
    if type(cv) in _REPEATED:
        options = {"n_splits": n_folds, "n_repeats": n_repeats, "random_state": cv.random_state}
        return replace(design, cv=_REPEATED[type(cv)](**options))
    cv = copy.copy(cv)
    cv.n_repeats = n_repeats
    return replace(design, cv=cv)


def _count_folds(cv: Any) -> int:
    return getattr(cv, "cvargs", vars(cv)).get("n_splits", 1)


def _is_dealt(cv: Any) -> bool:
    return type(cv) in _REPEATED or hasattr(cv, "n_repeats")


def run_repeated(
    models: Mapping[Any, Any],
    data: Data,
    metric: Metric,
    *,
    cv: Any,
    weighted_fit: bool,
    n_jobs: int | None,
    random_state: RandomState,
) -> tuple[dict[Any, Tested], list[Finding]]:
    """Test all the models on the same repeated splits, and say what may mislead."""
    seed = None if random_state is None else as_seed(random_state)
    design = choose_design(data, classification=are_classifiers(models), cv=cv, seed=seed)
    design = with_repeats(design)
    engine = Engine(
        models, data, design, [metric], weighted_fit=weighted_fit, seed=seed, n_jobs=n_jobs
    )
    check_aggregate(None, [metric], data.structure, design)
    tested = {
        name: Tested(held_out, metric, Scorer(held_out).default_aggregate(metric))
        for name, held_out in engine.hold_out().items()
    }
    return tested, engine.findings()
