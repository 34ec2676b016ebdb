"""Check the models of a call and tell what they predict."""

from collections.abc import Mapping
from typing import Any

from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags


def classifies(model: Any) -> bool:
    """Look inside a wrapper that does not say what it is, as Optuna's search does not."""
    if kind := get_tags(model).estimator_type:
        return kind == "classifier"
    inner = model[-1] if isinstance(model, Pipeline) else getattr(model, "estimator", None)
    return hasattr(inner, "__sklearn_tags__") and classifies(inner)


def kind_predicted(models: Mapping[Any, Any]) -> str:
    """Check that the models are estimators for one task, and return their kind of target."""
    for name, model in models.items():
        _check_model(name, model)
    kinds = {classifies(model) for model in models.values()}
    if len(kinds) > 1:
        raise ValueError(
            f"Only one of `{'` and `'.join(map(str, models))}` is a classifier. "
            f"Pass two classifiers, or two regressors."
            if len(models) == 2
            else "Only some of the models are classifiers. Pass only classifiers, or none."
        )
    return "classes" if kinds.pop() else "numbers"


def _check_model(name: Any, model: Any) -> None:
    if isinstance(model, type):
        kind = model.__name__
        raise TypeError(f"`{name}` is the class {kind}. Pass an instance, as in {kind}().")
    for method in ("fit", "predict", "get_params", "__sklearn_tags__"):
        # A stack has no `predict` until it is fitted, but its class has.
        if not (hasattr(model, method) or hasattr(type(model), method)):
            raise TypeError(
                f"`{name}` is a {type(model).__name__}, which has no method `{method}`. Pass a "
                f"scikit-learn regressor, classifier or pipeline; your own class must inherit "
                f"from sklearn.base.BaseEstimator."
            )
