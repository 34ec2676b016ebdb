"""Repeat a design's random splits, which steadies an interval and shows the luck of the fit."""

import copy
import math
from typing import Any

from sklearn.model_selection import KFold, RepeatedKFold, RepeatedStratifiedKFold, StratifiedKFold

from geval._base.checks import check_count
from geval._core.design.splits import describe_scheme, parts_of

FITS = 50
_REPEATED = {KFold: RepeatedKFold, StratifiedKFold: RepeatedStratifiedKFold}


def with_repeats(cv: Any, repeats: Any, n_clusters: int, *, is_default: bool) -> Any:
    """Return the splitter, repeated. "auto" asks for about `FITS` splits of our own scheme."""
    if repeats is None or (repeats == "auto" and not is_default):
        return cv
    if repeats != "auto":
        try:
            check_count(repeats, "repeats")
        except ValueError as error:
            raise ValueError(f"{error} Or use 'auto', for a steady interval.") from None
    # Splits in time or space are fixed, and so is leaving out one unit at a time.
    folds = [_count_folds(part) for part in parts_of(cv) if _is_dealt(part)]
    if not folds or (is_default and min(folds) >= n_clusters):
        if repeats in ("auto", 1):
            return cv
        raise ValueError(
            f"repeats={repeats} needs folds that are dealt at random, but those of "
            f"{describe_scheme(cv)} would be the same each time, or are not ours to repeat. "
            f"Leave `repeats` out, or use repeats='auto'."
        )
    n_folds = math.prod(map(_count_folds, parts_of(cv)))
    if repeats == "auto":
        repeats = max(math.ceil(FITS / n_folds), getattr(cv, "n_repeats", 1))
    if repeats == getattr(cv, "n_repeats", 1):
        return cv
    if type(cv) in _REPEATED:
        return _REPEATED[type(cv)](
            n_splits=n_folds, n_repeats=repeats, random_state=cv.random_state
        )
    cv = copy.copy(cv)
    cv.n_repeats = repeats
    return cv


def _count_folds(cv: Any) -> int:
    return getattr(cv, "cvargs", vars(cv)).get("n_splits", 1)


def _is_dealt(cv: Any) -> bool:
    is_repeatable = type(cv) in _REPEATED or hasattr(cv, "n_repeats")
    return is_repeatable and getattr(cv, "shuffle", True)
