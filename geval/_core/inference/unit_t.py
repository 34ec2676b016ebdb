"""Intervals and comparisons from held-out predictions: Student's t over independent units."""

import math

import numpy as np
from scipy.special import ndtri, stdtrit

from geval._base.findings import Finding, distinct
from geval._base.text import metric_words
from geval._core.design.partitions import ROWS
from geval._core.inference import exact
from geval._core.inference.caveats import caveats
from geval._core.inference.contributions import Tested
from geval._core.inference.limits import log_limits, p_value, value_range, wilson
from geval._core.inference.methods import Estimate
from geval._core.inference.results import Comparison, ConfidenceInterval
from geval._core.inference.variance import Spread, measure

METHOD = "unit_t"
#: A sample that lacks the rare large losses has a low mean and also a low standard error. So the
#: upper end for a loss gets a share of the degrees of freedom, unless they are few already.
_SHARE_OF_DEGREES, _FEW_DEGREES = 1 / 3, 4
#: The study holds the interval to the final model's score for training sets of this share or more.
_NEARLY_ALL_ROWS = 0.6
_COUNTS = ("error_rate", "accuracy")


def interval(
    tested: Tested, level: float, found: list[Finding], *, skewed: bool = True
) -> ConfidenceInterval:
    """Return the interval for one model's score. `found` are the findings so far."""
    spread = measure([tested])
    value, error = float(spread.scores[0]), math.sqrt(spread.for_models().item())
    low, high, skewed = ends(tested, spread, 0, level, skewed=skewed)
    findings = distinct([*found, *caveats([tested], spread, width=high - low)])
    words = metric_words(tested.metric.name)
    return ConfidenceInterval(
        estimate=value,
        low=low,
        high=high,
        level=level,
        method=METHOD,
        skewed=skewed,
        metric=tested.metric.name,
        covers=f"the {words} of {describe_model(tested)}, {describe_future(tested)}",
        n_fits=len(tested.held_out.folds) if tested.overlap else 0,
        n_units=spread.n_units,
        units=spread.units,
        standard_error=error,
        degrees_of_freedom=spread.degrees_of_freedom,
        findings=findings,
        warnings=[finding.message for finding in findings],
    )


def ends(
    tested: Tested, spread: Spread, model: int, level: float, *, skewed: bool = True
) -> tuple[float, float, bool]:
    """Return the ends of the interval for one of the scores, and whether they allow for skew."""
    value, variance = float(spread.scores[model]), float(spread.for_models()[model, model])
    error, degrees = math.sqrt(variance), spread.degrees_of_freedom
    lowest, highest = _range_of(tested)
    quantile = float(stdtrit(degrees, (1 + level) / 2))
    if not skewed or (lowest, highest) == (-math.inf, math.inf) or not lowest <= value <= highest:
        low, high = np.clip([value - quantile * error, value + quantile * error], lowest, highest)
        return float(low), float(high), False
    if (lowest, highest) == (0, 1):
        tosses = spread.effective_units / (1 + spread.cross_talk)
        if variance > 1e-20 and 0 < value < 1:
            tosses = min(value * (1 - value) / variance, len(tested.rows))
        if _counts_rows(tested, spread):
            tosses, quantile = len(tested.rows), float(ndtri((1 + level) / 2))
        return *wilson(value, tosses, quantile), True
    # What is left is a loss, or R², which falls short of 1 by a ratio of losses.
    fewer = max(_SHARE_OF_DEGREES * degrees, min(degrees, _FEW_DEGREES))
    loss = value if lowest == 0 else highest - value
    low = log_limits(loss, error, quantile)[0]
    high = log_limits(loss, error, float(stdtrit(fewer, (1 + level) / 2)))[1]
    if tested.metric._builtin == "brier":
        high = min(high, 1.0 if tested.sample.predicted.shape[1] == 2 else 2.0)
    return (low, high, True) if lowest == 0 else (highest - high, highest - low, True)


def _range_of(tested: Tested) -> tuple[float, float]:
    """Take a user's own losses as never negative, if none of these is."""
    metric = tested.metric
    is_own_loss = not metric._builtin and metric.row_losses and not metric.greater_is_better
    if is_own_loss and tested.losses.min() >= 0:
        return 0, math.inf
    return value_range(metric)


def _counts_rows(tested: Tested, spread: Spread) -> bool:
    """Tell whether the score is a binomial count: of a fixed model's hits on independent rows."""
    (partition, *others), is_count = spread.partitions, tested.metric._builtin in _COUNTS
    is_plain = partition.name == ROWS and partition.strata is None and not others
    return is_count and is_plain and not tested.overlap


def comparison(first: Tested, second: Tested, level: float, found: list[Finding]) -> Comparison:
    """Return the paired comparison of two models that were tested on the same rows."""
    spread, name = measure([first, second], as_difference=True), first.metric.name
    value, degrees = float(spread.scores[0]), spread.degrees_of_freedom
    error = math.sqrt(spread.for_learners(spread.of_mean, spread.of_one).item())
    if _counts_rows(first, spread) and _counts_rows(second, spread):
        gaps = first.losses - second.losses
        wins, losses = int((gaps > 0).sum()), int((gaps < 0).sum())
        low, high = exact.paired_limits(wins, losses, len(gaps), level)
        method, p = "exact", exact.sign_test(wins, losses)
    else:
        margin = float(stdtrit(degrees, (1 + level) / 2)) * error
        low, high, method = value - margin, value + margin, METHOD
        p = p_value(Estimate(value, error, spread.n_units, len(first.rows), degrees))
    findings = distinct([*found, *caveats([first, second], spread, width=high - low)])
    whose = "learners' expected" if spread.overlap else "two fitted models'"
    return Comparison(
        difference=value,
        low=low,
        high=high,
        p_value=p,
        level=level,
        method=method,
        metric=name,
        covers=f"the difference in the {whose} {metric_words(name)}, {describe_future(first)}",
        n_units=spread.n_units,
        units=spread.units,
        standard_error=error,
        degrees_of_freedom=degrees,
        findings=findings,
        warnings=[finding.message for finding in findings],
    )


def describe_model(tested: Tested) -> str:
    if not tested.overlap:
        return "the fitted model"
    folds, n_rows = tested.held_out.folds, len(tested.held_out.index)
    if len(folds) == 1:
        return "the one model that was fitted"
    if (share := folds["n_train"].to_numpy().mean() / n_rows) < _NEARLY_ALL_ROWS:
        return f"the {len(folds)} models that were fitted to {share:.0%} of the rows, on average"
    return "the model fitted to all of these rows"


def describe_future(tested: Tested) -> str:
    design = tested.held_out.design
    future = design.description or "data that are new in the way that the test sets were"
    return f"for {future}{', if nothing drifts' if design.future.time else ''}"
