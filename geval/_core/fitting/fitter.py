"""Fit a model to the training rows of one split, and predict its test rows."""

from collections.abc import Sequence
from contextlib import nullcontext
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from sklearn import config_context, get_config
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing, get_tags
from sklearn.utils.validation import has_fit_parameter

from geval._base.findings import Finding, urgent
from geval._base.splitting import seeded
from geval._core.data import Data
from geval._core.design.design import Design
from geval._core.fitting.held_out import Predicted
from geval._core.fitting.inner import InnerCV, candidates_of, inner_splitters
from geval._core.fitting.models import classifies
from geval._core.fitting.weighted_tuning import ROUTED_NAME, request_weights
from geval.metrics import Metric

_SEED_STEP = 0x9E3779B1  # odd and large, so that the seeds of different splits and parts differ
#: The methods that give a column for each class, and the value of a class that was not seen.
_BY_CLASS = {"predict_proba": 0.0, "decision_function": -1e30}


class Fitted(NamedTuple):
    model: Any
    predicted: Predicted
    findings: list[Finding]
    #: What it predicts for the anchors that it was fitted to, if any were asked for.
    at_anchors: Predicted | None = None


class Fitter:
    """Everything about fitting one model that is the same for all splits."""

    def __init__(
        self,
        model: Any,
        data: Data,
        design: Design,
        metrics: Sequence[Metric],
        *,
        weighted_fit: bool = False,
        weighted_tuning: bool = False,
        seed: int | None = None,
    ) -> None:
        self.model, self.data, self.seed = model, data, seed
        parts = {"": model, **model.get_params(deep=True)}
        self.inner = InnerCV(parts, data.structure, design)
        self.findings = [*self.inner.findings, *_frozen(parts)]
        self.is_pairwise = get_tags(model).input_tags.pairwise
        self.weight_parameter = _weight_parameter(model, data) if weighted_fit else None
        self.weighted_tuning = weighted_tuning
        if weighted_tuning and data.structure.weights is None:
            raise ValueError("weighted_tuning=True needs design weights. Pass `weights` too.")
        self.methods = {_method(model, m) for m in metrics if m.response != "predict"}
        self.unseeded = _unseeded(parts)
        self.has_candidates = any(True for _ in candidates_of(parts))

    def __call__(
        self, train: np.ndarray, test: np.ndarray, *, place: str, number: int, anchors: Any = None
    ) -> Fitted:
        """Fit and predict. `place` names the split in errors; `number` varies the seed."""
        try:
            model, findings = self.fit(train, number)
            predicted = self._predict(model, self._features(test, train), len(test))
            at_anchors = None if anchors is None else self._at_anchors(model, train, anchors)
        except Exception as error:
            raise _with_place(error, f"The model failed in {place}: {error}") from error
        return Fitted(model, predicted, findings, at_anchors)

    def _features(self, rows: np.ndarray, train: np.ndarray) -> Any:
        X = _take(self.data.X, rows)
        return _safe_indexing(X, train, axis=1) if self.is_pairwise else X

    def fit(self, train: np.ndarray, number: int = 0) -> tuple[Any, list[Finding]]:
        model, seed = clone(self.model), ((self.seed or 0) + number) % 2**32
        settings: dict[str, Any] = {}
        if self.seed is not None:
            # Each part gets its own seed, or the members of an ensemble would be copies of one.
            seeds = ((seed + part * _SEED_STEP) % 2**32 for part in count())
            settings = _seed_settings(self.unseeded, self.inner.splitters, seeds)
            if self.has_candidates:
                _seed_candidates(model, seeds)
        options: dict[str, Any] = {}
        findings: list[Finding] = []
        if self.inner.needs_structure or self.weight_parameter or self.weighted_tuning:
            structure = self.data.structure.take(train)
            inner, findings = self.inner.settings(
                self.data.target.take(train), structure, seed, settings
            )
            settings |= inner
            options = self.inner.routed_options(structure)
            if self.weighted_tuning:
                options[ROUTED_NAME] = structure.weights
            elif self.weight_parameter:
                options["sample_weight" if options else self.weight_parameter] = structure.weights
        model.set_params(**settings)
        is_routed = "groups" in options or self.weighted_tuning
        with config_context(enable_metadata_routing=True) if is_routed else nullcontext():
            if self.weighted_tuning:
                request_weights(model, for_fit=bool(self.weight_parameter))
            model.fit(self._features(train, train), _take(self.data.y, train), **options)
        return model, findings

    def _predict(self, model: Any, X: Any, n_rows: int) -> Predicted:
        target, by_class = self.data.target, self._by_class(model, X)
        values = np.asarray(model.predict(X)).reshape(n_rows, *target.values.shape[1:])
        are_finite = (columns is None or np.isfinite(columns).all() for columns in by_class)
        if not (target.is_predicted(values) and all(are_finite)):
            raise ValueError("it predicted NaN or infinity. Check its inputs and its fit.")
        return Predicted(values, *by_class)

    def _at_anchors(self, model: Any, train: np.ndarray, anchors: np.ndarray) -> Predicted:
        is_trained, tables = np.isin(anchors, train, kind="table"), []
        rows = anchors[is_trained] if is_trained.any() else train[:1]
        for columns in self._by_class(model, self._features(rows, train)):
            table = (
                None if columns is None else np.full((1, len(anchors), columns.shape[1]), np.nan)
            )
            if table is not None and is_trained.any():
                table[0, is_trained] = columns
            tables.append(table)
        return Predicted(np.empty(0), *tables)

    def _by_class(self, model: Any, X: Any) -> list[np.ndarray | None]:
        """Return probabilities and decision values, with a column for each class of the data."""
        found: list[np.ndarray | None] = []
        for method, if_unseen in _BY_CLASS.items():
            if method not in self.methods:
                found.append(None)
                continue
            own, classes = np.asarray(getattr(model, method)(X)), self.data.target.classes
            assert classes is not None
            if own.ndim == 1:  # two classes share one decision value
                own = np.column_stack([-own, own])
            columns = np.full((len(own), len(classes)), if_unseen)
            columns[:, np.searchsorted(classes, model.classes_)] = own
            found.append(columns)
        return found


def _method(model: Any, metric: Metric) -> str:
    """Return the name of the model's method that gives what the metric needs."""
    if metric.response == "decision":
        methods, needed = ["decision_function"], "decision values"
        way_out = "Use a model such as LinearSVC"
    else:
        methods = ["predict_proba", *(["decision_function"] if metric.form == "ranking" else [])]
        needed, way_out = "class probabilities", "Wrap it in CalibratedClassifierCV"
    found = [method for method in methods if classifies(model) and hasattr(model, method)]
    if not found:
        raise ValueError(
            f"The metric {metric.name!r} needs {needed}, but `model` has no `{methods[0]}`. "
            f"{way_out}, or choose another metric."
        )
    return found[0]


def _frozen(parts: dict[str, Any]) -> list[Finding]:
    if not any(isinstance(part, FrozenEstimator) for part in parts.values()):
        return []
    text = (
        "The model is or holds a FrozenEstimator, which is never refitted. If it was fitted to any "
        "of these rows, the score is too good. Pass the unfitted model; or, for a fitted model and "
        "rows that it has not seen, use geval.score."
    )
    return [urgent("never_refitted", text, "test_set")]


def _unseeded(parts: dict[str, Any]) -> list[str]:
    return [
        n for n, value in parts.items() if n.rpartition("__")[2] == "random_state" and value is None
    ]


def _seed_settings(unseeded: list[str], splitters: dict[str, Any], seeds: Any) -> dict[str, Any]:
    settings: dict[str, Any] = dict(zip(unseeded, seeds, strict=False))
    return settings | {name: seeded(cv, next(seeds)) for name, cv in splitters.items()}


def _seed_candidates(model: Any, seeds: Any) -> None:
    """Seed, in place, the estimators in a clone's grids, where `set_params` does not reach."""
    for candidate in candidates_of(model.get_params(deep=True)):
        parts = candidate.get_params(deep=True)
        candidate.set_params(**_seed_settings(_unseeded(parts), inner_splitters(parts), seeds))
        _seed_candidates(candidate, seeds)


def _take(data: Any, rows: np.ndarray) -> Any:
    # For a small model, working out the container's type would be a fair share of the time.
    return data.take(rows, axis=0) if type(data) is np.ndarray else _safe_indexing(data, rows)


def _with_place(error: Exception, message: str) -> Exception:
    """Return an error of the same type, if that type can carry the message."""
    try:
        placed = type(error)(message)
        if placed.args == (message,):
            return placed
    except Exception:
        pass
    return RuntimeError(f"{message} ({type(error).__name__})")


def _weight_parameter(model: Any, data: Data) -> str:
    """Return the keyword by which weights reach the final estimator."""
    if data.structure.weights is None:
        raise ValueError("weighted_fit=True needs design weights. Pass `weights` too.")
    if get_config()["enable_metadata_routing"]:
        return "sample_weight"
    prefix = ""
    while not has_fit_parameter(model, "sample_weight"):
        if isinstance(model, Pipeline):
            name, model = model.steps[-1]
            prefix += f"{name}__"
        elif (inner := getattr(model, "estimator", getattr(model, "regressor", None))) is not None:
            model = inner
        elif hasattr(model, "estimators"):  # voting and stacking pass weights on to each member
            break
        else:
            raise ValueError(
                f"weighted_fit=True needs a model whose `fit` takes `sample_weight`, and that of "
                f"{type(model).__name__} does not. Leave it out to weight only the scores."
            )
    return f"{prefix}sample_weight"
