"""`confidence_interval`: how far the estimate of a model's error may be from the truth."""

import math
from typing import Any, Unpack

import numpy as np

from geval._base.checks import RandomState, as_generator, as_seed, check_choice
from geval._base.findings import announce
from geval._base.text import metric_words
from geval._core.data import check_data
from geval._core.design.design import choose_design
from geval._core.fitting.engine import Engine
from geval._core.fitting.models import are_classifiers, read_one_metric
from geval._core.inference import unit_t
from geval._core.inference.limits import (
    Scale,
    is_skewed_by_default,
    limits,
    value_range,
)
from geval._core.inference.methods import INTERVALS
from geval._core.inference.refitting import Refitting, check_level, check_method_draws_splits
from geval._core.inference.repeating import run_repeated
from geval._core.inference.results import ConfidenceInterval
from geval._core.structure import StructureKeywords, takes_structure
from geval.metrics._metric import Metric
from geval.metrics._named import NAMED

_NEED_ROW_LOSSES = ("holdout", "wald", "nested_cv")
_EXPECTED = "the learner's expected {metric} on new {unit}, when fitted to 90% as many as these"
_COVERS = {
    "holdout": "the {metric} on new {unit} of one model, fitted to two thirds of these",
    "wald": "the mean {metric} on new {unit} of the 10 models that cross-validation fitted",
    "corrected_t": _EXPECTED,
    "conservative_z": _EXPECTED,
    "nested_cv": "the {metric} on new {unit} of the model fitted to all of these",
}


@takes_structure
def confidence_interval(
    model: Any,
    X: Any,
    y: Any,
    *,
    method: str = "auto",
    level: float = 0.95,
    metric: Any = None,
    skewed: bool | None = None,
    cv: Any = None,
    weighted_fit: bool = False,
    n_jobs: int | None = None,
    random_state: RandomState = None,
    **structure: Unpack[StructureKeywords],
) -> ConfidenceInterval:
    """Estimate a model's error, with an interval for the true value.

    Use it in place of the spread of cross-validation's folds, which is too narrow. If you have an
    evaluation already and the learner is stable, :meth:`Evaluation.interval` needs no further fit.

    Parameters
    ----------
    model, X, y
        As for :func:`evaluate`.
    method : str, default="auto"
        "auto" is "unit_t": the splits of :func:`evaluate`, repeated to about 50 fits if they are
        random, and then :meth:`Evaluation.interval`. It takes every structure and every metric.
        "holdout", "wald", "corrected_t", "conservative_z" and "nested_cv" are the published
        methods, for at least 10 independent rows or groups. They take 1, 10, 25, 315 and 150
        fits, and cover different quantities; see ``covers`` in the result.
    level : float, default=0.95
    metric : str, callable or Metric, optional
        One metric, as for :func:`evaluate`. Of the published methods, only "corrected_t" and
        "conservative_z" take one that is not a mean over rows, such as "r2" or "roc_auc". They
        average its values on test sets of a tenth of the data.
    skewed : bool, optional
        Allow for the fact that a low estimate comes with a low standard error, by using Wilson's
        interval for a share, and the log scale for a loss. The default is to do so for "auto",
        and for "holdout" with an error rate or accuracy.
    cv : splitter, int or list of splits, optional
        As for :func:`evaluate`, with "auto". A splitter of your own is used as it is.
    weighted_fit : bool, default False
        Pass the design weights to the model's ``fit`` as well.
    n_jobs : int, optional
        The number of models to fit at once. It changes no number.
    random_state : int, Generator or None
        Seeds the splits, and the model if it has no seed of its own.
    groups, time, coords, weights, ...
        The structure, as for :func:`evaluate`.

    Returns
    -------
    ConfidenceInterval

    Notes
    -----
    In the study ``intervals``, "auto" held the true score on 95 to 98% of the data sets within each
    structure, and was at most 1.5 times as wide as needed. Its worst settings were squared errors
    with heavy tails, or on five clusters, where it fell to 88 and 86%. ``findings`` names few
    units, and a heavy tail if the sample shows one. The study ``coverage`` has the other methods.

    Examples
    --------
    >>> from sklearn.linear_model import LinearRegression
    >>> from geval import confidence_interval
    >>> from geval.simulate import linear_signal
    >>> data = linear_signal(200, random_state=0)
    >>> interval = confidence_interval(LinearRegression(), data.X, data.y, random_state=0)
    >>> round(interval.low, 1), round(interval.high, 1), interval.method
    (0.7, 1.1, 'unit_t')
    """
    check_choice(method, "`method`", ["auto", unit_t.METHOD, *INTERVALS])
    check_choice(skewed, "`skewed`", [None, True, False])
    check_level(level)
    models = {"model": model}
    classification = are_classifiers(models)
    data = check_data(X, y, classification=classification, **structure)
    asked = read_one_metric(metric, data, classification=classification)
    if skewed and value_range(asked) == (-math.inf, math.inf) and asked.row_losses is None:
        raise _not_skewed(asked)
    if method not in INTERVALS:
        tested, found = run_repeated(
            models,
            data,
            asked,
            cv=cv,
            weighted_fit=weighted_fit,
            n_jobs=n_jobs,
            random_state=random_state,
        )
        result = unit_t.interval(tested["model"], level, found, skewed=skewed is not False)
        announce(result.findings)
        return result

    check_method_draws_splits(method, cv, weighted_fit)
    rng, is_root = as_generator(random_state), asked._builtin == "rmse"
    scored = NAMED["mse"] if is_root else asked
    if method in _NEED_ROW_LOSSES and scored.row_losses is None:
        raise ValueError(
            f"method={method!r} needs a loss for each row, and the `metric` {asked.name!r} has "
            f"none. Use method='conservative_z' or 'auto', or declare the losses with "
            f"geval.Metric(..., row_losses=...)."
        )
    design = choose_design(data, classification=classification)
    engine = Engine(models, data, design, [scored], seed=as_seed(rng), n_jobs=n_jobs)
    refitting = Refitting(engine, rng)
    scale = _scale_of(scored)
    if skewed and scale == "real":
        raise _not_skewed(asked)
    if skewed is None:
        skewed = scale != "real" and is_skewed_by_default(method, scale)
    estimate = INTERVALS[method](refitting.resampler)
    ends = limits(estimate, level, scale, skewed=skewed)
    values = np.clip([estimate.value, *ends], *value_range(scored))
    error = estimate.standard_error / ((is_root and 2 * math.sqrt(values[0])) or 1)
    value, low, high = (np.sqrt(values) if is_root else values).tolist()
    findings = announce(refitting.findings(width=high - low))
    return ConfidenceInterval(
        estimate=value,
        low=low,
        high=high,
        level=level,
        method=method,
        skewed=skewed,
        metric=asked.name,
        covers=_COVERS[method].format(metric=metric_words(asked.name), unit=refitting.unit),
        n_fits=engine.n_fits,
        n_units=estimate.n_clusters,
        units=f"{estimate.n_clusters:,} {refitting.unit}",
        standard_error=error,
        degrees_of_freedom=estimate.degrees_of_freedom,
        warnings=[finding.message for finding in findings],
        findings=findings,
    )


def _scale_of(metric: Metric) -> Scale:
    if metric._builtin in ("error_rate", "accuracy"):
        return "proportion"
    return "positive" if value_range(metric) == (0, math.inf) else "real"


def _not_skewed(metric: Metric) -> ValueError:
    return ValueError(
        f"skewed=True needs accuracy or a named loss, such as 'mse', but `metric` is "
        f"{metric.name!r}. Leave `skewed` out."
    )
