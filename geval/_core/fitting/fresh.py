"""A fresh, seeded copy of a model for each fit, which knows nothing of any other fit."""

import copy
import random
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.preprocessing import TargetEncoder
from sklearn.utils.validation import check_is_fitted

from geval._base.findings import Finding, urgent
from geval._base.splitting import seeded
from geval._core.fitting.parts import Parts

_SEED_STEP = 0x9E3779B1  # odd and large, so that the seeds of different splits and parts differ
_WAY_OUT = (
    "Pass the unfitted model; or, for a fitted one and rows that it has not seen, use geval.score"
)


class Copier:
    def __init__(self, parts: Parts, *, stratify: bool) -> None:
        self._model, self._stratify = parts[""], stratify
        self._parts, self._candidates = parts, list(parts.candidates())
        self.findings: list[Finding] = []
        #: Some estimators answer `clone` with themselves, and would carry one fold into the next.
        self._is_shared = False
        for each in [parts, *self._candidates]:
            for part in each.estimators().values():
                self._inspect(part, is_candidate=each is not parts)
        self._is_random = bool(self._candidates or _unseeded(parts) or parts.splitters())

    def _inspect(self, part: Any, *, is_candidate: bool) -> None:
        name, usual = type(part).__name__, BaseEstimator.__sklearn_clone__
        if getattr(type(part), "__sklearn_clone__", usual) is usual:
            return
        is_frozen, twin = isinstance(part, FrozenEstimator), clone(part)
        self._is_shared |= twin is part and not is_frozen
        if not _is_fitted(twin):
            return
        if (is_candidate and hasattr(part, "predict")) if is_frozen else twin is part:
            raise ValueError(
                f"The model holds a {name} that is fitted already, and a clone of it stays fitted, "
                f"so it may know the test rows. {_WAY_OUT}."
            )
        text = (
            f"The model is or holds a {name}, which keeps an earlier fit. If that fit saw any of "
            f"these rows, the score is too good. {_WAY_OUT}"
        )
        self.findings.append(urgent("never_refitted", text, "test_set"))

    def check_independent_fits(self) -> None:
        """Refuse an Optuna study whose trials would reach every fold."""
        for name, study in self._parts.items():
            if name.rpartition("__")[2] == "study" and hasattr(study, "trials"):
                storage = type(getattr(study, "_storage", None)).__name__
                if study.trials or storage != "InMemoryStorage":
                    raise ValueError(
                        f"The model's `{name}` is stored or has trials already, so one fold would "
                        f"be tuned on the test rows of another. Leave `study` out, or pass a new "
                        f"one that has no `storage`."
                    )

    def __call__(self, seed: int | None) -> Any:
        model = clone(copy.deepcopy(self._model) if self._is_shared else self._model)
        if seed is not None and self._is_random:
            # Each part gets its own seed, or the members of an ensemble would be copies of one.
            seeds = ((seed + part * _SEED_STEP) % 2**32 for part in count())
            parts = Parts(model) if self._candidates else self._parts
            model.set_params(**self._seeds_for(parts, seeds))
            for candidate in parts.candidates() if self._candidates else []:
                candidate[""].set_params(**self._seeds_for(candidate, seeds))
        return model

    def _seeds_for(self, parts: Parts, seeds: Iterator[int]) -> dict[str, Any]:
        settings: dict[str, Any] = dict(zip(_unseeded(parts), seeds, strict=False))
        return settings | {name: seeded(cv, next(seeds)) for name, cv in parts.splitters().items()}

    def seed_encoders(self, model: Any, seed: int) -> None:
        """From scikit-learn 1.9, only a splitter can seed the shuffle of a TargetEncoder."""
        if not self._parts.splitters() and not self._candidates:
            return
        parts, kind = Parts(model), StratifiedKFold if self._stratify else KFold
        for each in [parts, *parts.candidates()]:
            for part in each.values():
                if isinstance(part, TargetEncoder) and _shuffles_unseeded(part):
                    part.cv = kind(part.cv, shuffle=True, random_state=seed)


def seed_global_generators(seed: int | None) -> None:
    """Seed the generators that a model with no `random_state` draws from."""
    if seed is not None:
        np.random.seed(seed)  # noqa: NPY002
        random.seed(seed)


@contextmanager
def restoring_global_generators(*, is_seeded: bool) -> Iterator[None]:
    """Leave the user's own stream of random numbers where it was."""
    states = np.random.get_state(), random.getstate()  # noqa: NPY002
    try:
        yield
    finally:
        if is_seeded:
            np.random.set_state(states[0])  # noqa: NPY002
            random.setstate(states[1])


def _shuffles_unseeded(encoder: TargetEncoder) -> bool:
    has_no_seed = getattr(encoder, "random_state", "deprecated") == "deprecated"
    return isinstance(encoder.cv, Integral) and has_no_seed and bool(getattr(encoder, "shuffle", 1))


def _unseeded(parts: Parts) -> list[str]:
    return [n for n, v in parts.items() if n.rpartition("__")[2] == "random_state" and v is None]


def _is_fitted(estimator: Any) -> bool:
    try:
        check_is_fitted(estimator)
    except NotFittedError:
        return False
    return True
