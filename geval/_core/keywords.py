"""The keywords that the entry functions share. :func:`geval.evaluate` documents them."""

import inspect
from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any, TypedDict, TypeVar, cast

from geval._base.checks import RandomState, suggest


class DataKeywords(TypedDict, total=False):
    """What links the rows, and what the labels mean."""

    groups: Any
    time: Any
    coords: Any
    prediction_points: Any
    lonlat: bool
    weights: Any
    population_size: float | None
    strata: Any
    nested: bool
    horizon: Any
    new: Any
    sep: str | None
    positive: Any


class EvaluateKeywords(DataKeywords, total=False):
    """With these, how the models are split, fitted and scored."""

    cv: Any
    repeats: int | str | None
    weighted_fit: bool
    weighted_tuning: bool
    aggregate: str | None
    keep_models: bool
    n_jobs: int | None
    random_state: RandomState


#: What other libraries call our keywords.
_SYNONYMS = {
    "seed": ["random_state"],
    "rng": ["random_state"],
    "scoring": ["metrics", "metric"],
    "sample_weight": ["weights"],
    "pos_label": ["positive"],
    "n_repeats": ["repeats"],
    "n_splits": ["cv"],
    "confidence": ["level"],
}

Function = TypeVar("Function", bound=Callable[..., Any])


def takes(shared: type, **defaults: Any) -> Callable[[Function], Function]:
    """Put shared keywords into a signature in place of `**keywords`, and refuse all others."""

    def decorate(function: Function) -> Function:
        signature, kind = inspect.signature(function), inspect.Parameter.KEYWORD_ONLY
        own = [p for p in signature.parameters.values() if p.kind != p.VAR_KEYWORD]
        added = [
            inspect.Parameter(
                name, kind, default=defaults.get(name, False if hint is bool else None)
            )
            for name, hint in shared.__annotations__.items()
            if name not in signature.parameters
        ]
        signature = signature.replace(parameters=own + added)

        @wraps(function)
        def checked(*arguments: Any, **keywords: Any) -> Any:
            check_keywords(keywords, signature.parameters)
            return function(*arguments, **keywords)

        checked.__signature__ = signature  # type: ignore[attr-defined]
        return cast(Function, checked)

    return decorate


def check_keywords(given: Iterable[str], known: Iterable[str]) -> None:
    names = list(known)
    if unknown := [name for name in given if name not in names]:
        meant = next((ours for ours in _SYNONYMS.get(unknown[0], []) if ours in names), unknown[0])
        raise TypeError(f"Unexpected keyword argument {unknown[0]!r}. {suggest(meant, names)}")
