"""The estimators inside a model, and what they do with the rows that they get."""

from collections.abc import Iterator
from itertools import chain
from typing import Any

from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.ensemble import (
    AdaBoostClassifier,
    BaggingClassifier,
    BaggingRegressor,
    StackingClassifier,
    StackingRegressor,
    VotingClassifier,
    VotingRegressor,
)
from sklearn.feature_selection import RFE, SelectFromModel
from sklearn.model_selection import FixedThresholdClassifier
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier, OutputCodeClassifier
from sklearn.multioutput import MultiOutputClassifier, MultiOutputRegressor
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.utils.metadata_routing import MetadataRouter, get_routing_for_object

STACKS = (StackingClassifier, StackingRegressor)
#: Those that are known to hand all their rows on, in the same order.
_PASS_ROWS_ON = (
    *(Pipeline, FeatureUnion, ColumnTransformer, TransformedTargetRegressor, RFE, SelectFromModel),
    *(VotingClassifier, VotingRegressor, AdaBoostClassifier, FixedThresholdClassifier),
    *(OneVsRestClassifier, OutputCodeClassifier, MultiOutputClassifier, MultiOutputRegressor),
)


class Parts(dict[str, Any]):
    """A model's parameters at every depth, with the model itself under the empty name."""

    def __init__(self, model: Any) -> None:
        super().__init__({"": model, **model.get_params(deep=True)})

    def estimators(self) -> dict[str, Any]:
        return {n: p for n, p in self.items() if hasattr(p, "fit") and not isinstance(p, type)}

    def splitters(self) -> dict[str, Any]:
        """Return the `cv` parameters, but not "prefit" or a pipeline step called "cv"."""
        return {
            name: value
            for name, value in self.items()
            if name.rpartition("__")[2] == "cv"
            and not (isinstance(value, str) or hasattr(value, "fit"))
        }

    def grids(self) -> Iterator[dict[str, Any]]:
        for name, space in self.items():
            if name.endswith(("param_grid", "param_distributions")):
                yield from [space] if isinstance(space, dict) else space

    def candidates(self) -> Iterator["Parts"]:
        """Yield the estimators that searches try, at every depth. `get_params` omits them."""
        for grid in self.grids():
            for value in chain(*(v for v in grid.values() if isinstance(v, list | tuple))):
                if isinstance(value, BaseEstimator):
                    yield (candidate := Parts(value))
                    yield from candidate.candidates()

    def around(self, path: str) -> Iterator[tuple[Any, str]]:
        """Yield each estimator around the one at `path`, with the name of its child."""
        while path:
            path, _, child = path.rpartition("__")
            yield self[path], child

    def sampler_before(self, path: str) -> Any:
        """Return a step of a pipeline that adds or drops rows before they reach `path`."""
        for parent, child in self.around(path):
            for name, step in getattr(parent, "steps", []):
                if name == child:
                    break
                if hasattr(step, "fit_resample"):
                    return step
        return None

    def row_changers(self, path: str) -> list[Any]:
        """Return the estimators around `path` that may hand it other rows than they got."""
        return [
            parent
            for parent, child in self.around(path)
            if not (isinstance(parent, STACKS) and child == "final_estimator")
            and (hasattr(parent, "cv") or not isinstance(parent, _PASS_ROWS_ON))
        ]

    def blocks_routing(self, path: str) -> Any:
        """Return an estimator around `path` that cannot route a value for each row to it."""
        for parent, child in self.around(path):
            # A bag routes all rows' values, even where it hands on only some of the rows.
            drops_it = isinstance(parent, BaggingClassifier | BaggingRegressor)
            if drops_it or not is_router(parent) or child == "final_estimator":
                return parent
        return None


def fits_to_subsets(estimator: Any) -> bool:
    is_known = isinstance(estimator, BaggingClassifier | BaggingRegressor | OneVsOneClassifier)
    return is_known or hasattr(estimator, "cv") or getattr(estimator, "_fits_to_subsets", False)


def is_router(estimator: Any) -> bool:
    try:
        with config_context(enable_metadata_routing=True):
            return isinstance(get_routing_for_object(estimator), MetadataRouter)
    except NotImplementedError:
        return False
