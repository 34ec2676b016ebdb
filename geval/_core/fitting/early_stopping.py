"""Let boosting stop on held-out groups, times or places, and not on rows chosen at random."""

from typing import Any, ClassVar, Self

from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.utils import _safe_indexing

from geval._base.checks import count_rows
from geval._core.fitting.inner_splitter import RoutedSplitter, TrainingRows

#: With more rows than this, scikit-learn's histogram boosting stops early by default.
_AUTOMATIC = 10_000


def stops_on_random_rows(estimator: Any, n_rows: int) -> bool:
    """Tell whether the estimator would hold out a share of so many rows, to decide when to stop."""
    if getattr(estimator, "validation_fraction", None) is None:
        return False
    if not hasattr(estimator, "early_stopping"):
        return getattr(estimator, "n_iter_no_change", None) is not None
    asked = estimator.early_stopping
    return n_rows > _AUTOMATIC if asked == "auto" else bool(asked)


class _ValidatesByStructure:
    """Stands in for a histogram booster until it is fitted. `groups` are as for RoutedSplitter."""

    __metadata_request__fit: ClassVar[dict[str, bool]] = {"groups": True}
    _original: ClassVar[type]
    _rows: TrainingRows

    def __sklearn_clone__(self) -> Self:
        twin = super().__sklearn_clone__()  # type: ignore[misc]
        twin._rows = self._rows
        return twin

    def fit(self: Any, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Any:
        rows, n_rows, asked = vars(self).pop("_rows"), count_rows(X), self.early_stopping
        self.__class__ = self._original
        if not stops_on_random_rows(self, n_rows):
            return self.fit(X, y, sample_weight)
        held_out = self.validation_fraction  # a share, or a number of rows
        n_splits = max(2, round((n_rows if held_out >= 1 else 1) / held_out))
        split = next(RoutedSplitter(n_splits, rows).split(X, y, groups))
        (X, X_val), (y, y_val), (weights, weights_val) = (
            [None if data is None else _safe_indexing(data, side) for side in split]
            for data in (X, y, sample_weight)
        )
        self.early_stopping = True  # "auto" would count only the rows that are left
        self.fit(X, y, weights, X_val=X_val, y_val=y_val, sample_weight_val=weights_val)
        self.early_stopping = asked
        return self


class _Regressor(_ValidatesByStructure, HistGradientBoostingRegressor):
    _original = HistGradientBoostingRegressor


class _Classifier(_ValidatesByStructure, HistGradientBoostingClassifier):
    _original = HistGradientBoostingClassifier


_STAND_INS = {kind._original: kind for kind in (_Regressor, _Classifier)}


def takes_validation_rows(estimator: Any) -> bool:
    return type(estimator) in _STAND_INS


def validate_by_structure(booster: Any, rows: TrainingRows) -> None:
    """Change an unfitted clone in place."""
    booster.__class__, booster._rows = _STAND_INS[type(booster)], rows
