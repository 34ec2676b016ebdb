"""A stack hands all that is routed through it to its final estimator, asked for or not."""

from typing import Any

from sklearn import config_context
from sklearn.base import BaseEstimator, is_classifier
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import has_fit_parameter

from geval._core.fitting.parts import STACKS, Parts
from geval._core.fitting.weighting import ROUTED_NAME


class _Shielded(BaseEstimator):
    """Stands in for an estimator until it is fitted, and then becomes that estimator."""

    def __init__(self, estimator: Any, weighted: bool) -> None:
        self.estimator = estimator
        self.weighted = weighted

    def __sklearn_tags__(self) -> Tags:
        return get_tags(self.estimator)

    def fit(self, X: Any, y: Any, **routed: Any) -> Any:
        weights, inner = routed.get(ROUTED_NAME), self.estimator
        learner = inner[-1] if hasattr(inner, "steps") else inner
        with config_context(enable_metadata_routing=False):
            is_weighted = self.weighted and has_fit_parameter(learner, "sample_weight")
            step = "" if learner is inner else f"{inner.steps[-1][0]}__"
            fitted = inner.fit(X, y, **({f"{step}sample_weight": weights} if is_weighted else {}))
        self.__class__, self.__dict__ = type(fitted), vars(fitted)
        return self


def shield_final_estimators(model: Any, *, weighted: bool) -> None:
    for stack in (part for part in Parts(model).values() if isinstance(part, STACKS)):
        default = LogisticRegression() if is_classifier(stack) else RidgeCV()
        final = default if stack.final_estimator is None else stack.final_estimator
        stack.final_estimator = _Shielded(final, weighted)
