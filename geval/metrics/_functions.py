"""What is known of a bare function that is passed as a metric: scikit-learn's, or one of ours."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from sklearn import metrics as sklearn_metrics

from geval.metrics._metric import NEED_PROBABILITIES, Metric, takes

#: scikit-learn's functions that are one of our metrics.
TWINS = {
    "mean_squared_error": "mse",
    "root_mean_squared_error": "rmse",
    "mean_absolute_error": "mae",
    "r2_score": "r2",
    "zero_one_loss": "error_rate",
    "accuracy_score": "accuracy",
    "balanced_accuracy_score": "balanced_accuracy",
    "matthews_corrcoef": "mcc",
    "recall_score": "recall",
    "precision_score": "precision",
    "f1_score": "f1",
    "log_loss": "log_loss",
    "brier_score_loss": "brier",
    "roc_auc_score": "roc_auc",
    "average_precision_score": "average_precision",
}
_SHARE: dict[str, Any] = {"range": (0, 1), "target": "classes"}
#: What the ending of a name does not tell about scikit-learn's other functions.
_OTHERS: dict[str, dict[str, Any]] = {
    "cohen_kappa_score": {"range": (-1, 1), "target": "classes"},
    "fbeta_score": _SHARE | {"against_rest": True},
    "jaccard_score": _SHARE | {"against_rest": True},
    "hamming_loss": _SHARE,
    "hinge_loss": {"target": "classes", "response": "decision", "form": "mean"},
    "top_k_accuracy_score": _SHARE | {"form": "mean"},
    "explained_variance_score": {"range": (None, 1), "combines": "by_period"},
    "adjusted_rand_score": {"range": (-1, 1)},
    "rand_score": {"range": (0, 1)},
}
#: These options change the scale of a score.
_RESCALING = {"normalize", "adjusted", "scale_by_half"}


def describe_function(given: Any, named: Mapping[str, Metric], n_outputs: int) -> Metric:
    """Return the function as a metric. It is always this function that gives the score."""
    function, options = getattr(given, "func", given), dict(getattr(given, "keywords", {}))
    name = getattr(function, "__name__", "metric").strip("<>")
    if getattr(sklearn_metrics, name, None) is function:
        return _of_sklearn(function, options, named, n_outputs)
    ours = [
        metric for metric in named.values() if getattr(metric.func, "func", metric.func) is function
    ]
    if not ours:
        return Metric(given, name=name, is_bare=True)
    settings = {key: value for key, value in options.items() if key != "sep"}
    for metric in ours:
        own = getattr(metric.func, "keywords", {})
        if own == settings or (not settings and metric is ours[0]):
            twin = metric.with_separator(options["sep"]) if "sep" in options else metric
            return replace(twin, func=given, name=name, words=twin.label)
    return replace(_without_formula(ours[0]), func=given, name=name)


def _of_sklearn(
    function: Any, options: dict[str, Any], named: Mapping[str, Metric], n_outputs: int
) -> Metric:
    name = function.__name__
    metric = named[TWINS[name]] if name in TWINS else _by_its_name(name)
    metric = replace(metric, name=name, words=metric.label)
    if options.get("average") == "binary":
        del options["average"]
    if metric.against_rest and {"average", "multi_class"} & set(options):
        metric = replace(metric, against_rest=False, symmetric=False)
    positive = options.pop("pos_label", None) if metric.against_rest else None
    # With several outputs, this RMSE is a mean of roots, where ours is the root of a mean.
    if set(options) - {"zero_division"} or (metric.form == "root_mean" and n_outputs > 1):
        metric = _without_formula(metric)
    if _RESCALING & set(options):
        metric = replace(metric, range=None, form=None)
    func = partial(function, **options) if options else function
    if metric.grouping:
        func = metric.func  # the same area, which also knows groups
    elif metric.response != "predict" and not metric.against_rest:
        func = _OnClassColumns(func)
    return replace(metric, func=func, positive=positive)


def _by_its_name(name: str) -> Metric:
    declared: dict[str, Any] = {}
    if name.endswith(("_loss", "_error", "_deviance")):
        declared = {"greater_is_better": False, "range": (0, None)}
    elif name.endswith("_score"):
        declared = {"greater_is_better": True}
    if name.startswith("d2_"):
        declared |= {"range": (None, 1), "form": "ratio", "combines": "by_period"}
    if name in NEED_PROBABILITIES:
        declared |= {"target": "classes", "response": "proba"}
    return Metric(getattr(sklearn_metrics, name), name=name, **declared | _OTHERS.get(name, {}))


def _without_formula(metric: Metric) -> Metric:
    """Keep the direction and the range, which an option of the function leaves as they are."""
    combines = None if metric.form == "ranking" else metric.combines
    unknown = dict.fromkeys(["row_losses", "rests_on", "influence", "grouping"])
    return replace(metric, words="", symmetric=False, combines=combines, **unknown)  # type: ignore[arg-type]


@dataclass(frozen=True)
class _OnClassColumns:
    """Hands our column for each class to a scikit-learn function, in the form that it expects."""

    function: Callable[..., Any]

    def __call__(
        self, y_true: Any, y_pred: Any, sample_weight: Any = None, labels: Any = None
    ) -> float:
        labels = np.unique(y_true) if labels is None else labels
        given, options = getattr(self.function, "keywords", {}), {"sample_weight": sample_weight}
        if len(labels) == 2:
            positive = given.get("pos_label", labels[1])
            y_pred = np.asarray(y_pred)[:, int(positive == labels[1])]
            if takes(self.function, "pos_label"):
                options["pos_label"] = positive
        if takes(self.function, "labels"):
            options["labels"] = labels
        return self.function(y_true, y_pred, **options)
