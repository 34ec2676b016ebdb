"""Hand design weights to a model's final learners, to its searches, or to both.

Where a plain keyword would reach too much or too little, the weights travel by scikit-learn's
metadata routing, under a name of their own. They then reach only what is told here to ask for them.
"""

import copy
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.base import is_classifier, is_regressor
from sklearn.compose import TransformedTargetRegressor
from sklearn.feature_selection import RFE, RFECV
from sklearn.metrics import get_scorer
from sklearn.utils.validation import has_fit_parameter

from geval._core.fitting.parts import STACKS, Parts, is_router

ROUTED_NAME = "design_weights"
_WAY_OUT = "Use GridSearchCV or RandomizedSearchCV, or compare the candidates with geval.rank."


class Weighting:
    def __init__(self, parts: Parts, weights: Any, *, for_fit: bool, for_tuning: bool) -> None:
        self._weights, self.for_fit, self._for_tuning = weights, for_fit, for_tuning
        if (for_fit or for_tuning) and weights is None:
            name = "weighted_fit" if for_fit else "weighted_tuning"
            raise ValueError(f"{name}=True needs design weights. Pass `weights` too.")
        self._learners = list(_final_learners(parts)) if for_fit else []
        for path in self._learners:
            if (sampler := parts.sampler_before(path)) is not None:
                raise ValueError(
                    f"weighted_fit=True needs a weight for each row, but {type(sampler).__name__} "
                    f"adds or drops rows. Take that step out, or leave `weighted_fit` out."
                )
        keywords = {_keyword_for(parts, path) for path in self._learners}
        self._keyword = keywords.pop() if len(keywords) == 1 else None
        self.needs_routing = for_tuning or (for_fit and self._keyword is None)

    def options(self, model: Any, train: np.ndarray) -> dict[str, Any]:
        """Change a clone in place, and return the arguments of its `fit`."""
        if not (self.for_fit or self._for_tuning):
            return {}
        # A penalty is weighed against the weights' sum, so that sum must not depend on their unit.
        weights = self._weights[train] / self._weights[train].mean()
        is_direct = self._learners == [""] or not get_config()["enable_metadata_routing"]
        if self._keyword and is_direct and not self._for_tuning:
            return {self._keyword: weights}
        parts = Parts(model)
        if self._for_tuning:
            _weigh_searches(parts)
        learners = [c for c in parts.candidates() if is_classifier(c[""]) or is_regressor(c[""])]
        for each in [parts, *learners] if self.for_fit else []:
            for path in _final_learners(each):
                _check_routes(each, path)
                each[path].set_fit_request(sample_weight=ROUTED_NAME)
        return {ROUTED_NAME: weights}


def _check_routes(parts: Parts, path: str) -> None:
    if path and isinstance(next(parts.around(path))[0], STACKS):
        raise ValueError(
            f"weighted_fit=True cannot route weights to the {type(parts[path]).__name__} in this "
            f"stack. Put each member of the stack into a pipeline, with make_pipeline(member)."
        )
    blockers = [parent for parent, _ in parts.around(path) if not is_router(parent)]
    if blockers or not hasattr(parts[path], "set_fit_request"):
        raise ValueError(
            f"weighted_fit=True cannot route weights through the {_culprit(parts, path)} in this "
            f"model. Use another estimator there, or leave `weighted_fit` out to weight only the "
            f"scores."
        )


def _culprit(parts: Parts, path: str) -> str:
    """One estimator that cannot route makes all those around it fail, so name the innermost."""
    chain = [parts[path], *(parent for parent, _ in parts.around(path))]
    inner = (part for part in chain if hasattr(part, "estimator") and not is_router(part))
    return type(next(inner, parts[path])).__name__


def _weigh_searches(parts: Parts) -> None:
    searches = [
        p for p in parts.estimators().values() if hasattr(p, "cv") and hasattr(p, "scoring")
    ]
    if not searches:
        raise ValueError(
            f"weighted_tuning=True needs a search with a `scoring`, and the model holds none. "
            f"{_WAY_OUT} LassoCV and ElasticNetCV weight their scores if weighted_fit=True."
        )
    for search in searches:
        # RidgeCV and LogisticRegressionCV have one `sample_weight` for their fits and scores.
        if not (is_router(search) and hasattr(search, "estimator")):
            raise ValueError(
                f"weighted_tuning=True cannot hand weights to the scorer of a "
                f"{type(search).__name__}. {_WAY_OUT}"
            )
        default = "accuracy" if is_classifier(search.estimator) else "r2"
        search.scoring = _asking_for_weights(search.scoring or default)


def _asking_for_weights(scoring: Any) -> Any:
    if isinstance(scoring, list | tuple | set | dict):
        named = scoring if isinstance(scoring, dict) else {name: name for name in scoring}
        return {name: _asking_for_weights(each) for name, each in named.items()}
    scorer = copy.deepcopy(get_scorer(scoring))
    if not hasattr(scorer, "set_score_request"):
        raise ValueError(
            f"weighted_tuning=True cannot hand weights to scoring={scoring!r}. Pass a name such "
            f"as 'r2', or make_scorer(f) for a function f(y_true, y_pred, sample_weight)."
        )
    return scorer.set_score_request(sample_weight=ROUTED_NAME)


def _final_learners(parts: Parts, path: str = "") -> Iterator[str]:
    """Yield the paths of the estimators that make the predictions and take weights."""
    part, prefix = parts[path], f"{path}__" * bool(path)
    if hasattr(part, "steps"):
        names = [part.steps[-1][0]]
    elif isinstance(part, RFECV):
        raise ValueError(
            "weighted_fit=True cannot hand weights through RFECV. Put a GridSearchCV around RFE, "
            "and let it choose `n_features_to_select`."
        )
    elif hasattr(part, "estimators"):
        names = [name for name, member in part.estimators if member != "drop"]
    elif has_fit_parameter(part, "sample_weight"):
        yield path
        return
    else:
        names = [n for n in ("estimator", "regressor") if getattr(part, n, None) is not None]
    if not names:
        raise ValueError(
            f"weighted_fit=True needs a model whose `fit` takes `sample_weight`, and that of "
            f"{type(part).__name__} does not. Leave it out to weight only the scores."
        )
    for name in names:
        yield from _final_learners(parts, prefix + name)


def _keyword_for(parts: Parts, path: str) -> str | None:
    """Return the keyword of `fit` that reaches this learner and nothing else, if there is one."""
    keyword = "sample_weight"
    for parent, child in parts.around(path):
        # A search hands a plain `sample_weight` to its scorer too, and an ensemble takes no other.
        is_search = hasattr(parent, "return_train_score") and keyword != "sample_weight"
        is_ensemble = hasattr(parent, "estimators") and keyword == "sample_weight"
        passes_it_on = (
            is_search or is_ensemble or isinstance(parent, TransformedTargetRegressor | RFE)
        )
        if hasattr(parent, "steps"):
            keyword = f"{child}__{keyword}"
        elif is_router(parent) and not passes_it_on:
            return None
    return keyword
