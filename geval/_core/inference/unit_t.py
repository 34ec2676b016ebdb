"""Intervals and comparisons from held-out predictions: Student's t over independent units."""

import math
from collections.abc import Iterable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.special import ndtri, stdtrit

from geval._base.findings import Finding, superseding
from geval._core.inference import exact
from geval._core.inference.contributions import Tested
from geval._core.inference.findings import caveats
from geval._core.inference.limits import Estimate, log_limits, p_value, wilson
from geval._core.inference.results import Comparison, ConfidenceInterval, about_metric
from geval._core.inference.variance import Spread, measure

METHOD = "unit_t"
#: A sample that lacks the rare large losses has a low mean and also a low standard error. So the
#: upper end for a loss gets a share of the degrees of freedom, unless they are few already.
_SHARE_OF_DEGREES, _FEW_DEGREES = 1 / 3, 4
#: The study holds the interval to the final model's score for training sets of this share or more.
_NEARLY_ALL_ROWS = 0.6
#: Relative to a score, anything smaller is a rounding error.
_ROUNDING = 1e-10


def interval(
    tested: Tested, level: float, found: Iterable[Finding], *, skewed: bool = True
) -> ConfidenceInterval:
    """Return the interval for one model's score. `found` are the findings so far."""
    spread = measure([tested])
    low, high, skewed = ends(tested, spread, level, skewed=skewed)
    return ConfidenceInterval(
        estimate=float(np.clip(spread.scores[0], low, high)),
        low=low,
        high=high,
        level=level,
        method=METHOD,
        skewed=skewed,
        covers=f"the {tested.metric.label} of {describe_model(tested)}, {describe_future(tested)}",
        standard_error=math.sqrt(spread.for_models().item()),
        degrees_of_freedom=spread.degrees_of_freedom,
        models=tested.held_out.models,
        **about_models([tested], spread, found, width=high - low),
    )


def about_models(
    models: list[Tested], spread: Spread, found: Iterable[Finding], *, width: float
) -> dict[str, Any]:
    """Return the fields that every result has."""
    return about_metric(models[0].metric) | {
        "n_fits": max(model.held_out.n_fits for model in models),
        "n_units": spread.n_units,
        "units": spread.units,
        "findings": superseding(found, caveats(models, spread, width=width)),
    }


def ends(
    tested: Tested, spread: Spread, level: float, *, skewed: bool = True
) -> tuple[float, float, bool]:
    """Return the ends of the interval for one model's score, and whether they allow for skew."""
    value, variance = spread.scores.item(), spread.for_models().item()
    degrees = spread.degrees_of_freedom
    fewer = max(_SHARE_OF_DEGREES * degrees, min(degrees, _FEW_DEGREES))
    around = partial(_ends_around, tested=tested, spread=spread, level=level, skewed=skewed)
    if spread.by_period is None:
        return around(value, variance, fewer)
    # The last period may be an unusual one. If nothing drifts, the next is like their mean.
    low, high, skewed = around(value, variance, degrees)
    scores = spread.by_period[:, 0]
    of_mean = around(float(scores.mean()), variance / len(scores), fewer)
    return min(low, of_mean[0]), max(high, of_mean[1]), skewed


def _ends_around(
    value: float,
    variance: float,
    far_degrees: float,
    *,
    tested: Tested,
    spread: Spread,
    level: float,
    skewed: bool,
) -> tuple[float, float, bool]:
    error, degrees = math.sqrt(variance), spread.degrees_of_freedom
    lowest, highest = _range_of(tested)
    quantile = float(stdtrit(degrees, (1 + level) / 2))
    is_inside = lowest - _ROUNDING <= value <= highest + _ROUNDING
    if not (skewed and is_inside) or (lowest, highest) == (-math.inf, math.inf):
        floor, ceiling = (lowest, highest) if is_inside else (lowest, math.inf)
        low, high = np.clip([value - quantile * error, value + quantile * error], floor, ceiling)
        return float(low), float(high), False
    if math.isfinite(width := highest - lowest):
        share = round((value - lowest) / width, 12)
        tosses = spread.effective_units / (1 + spread.cross_talk)
        if error > _ROUNDING * width and 0 < share < 1:
            tosses = share * (1 - share) * width**2 / variance
        is_share = tested.metric.response == "predict" or tested.metric.form == "ranking"
        if is_share and any(part.is_of_blocks for part in spread.partitions):
            # Blocks are few, so by chance they can vary less than independent rows would.
            tosses = min(tosses, len(tested.rows))
        if tested.outcomes is not None:
            n_counted = int(np.isfinite(tested.outcomes).sum())
            return *wilson(share, n_counted, float(ndtri((1 + level) / 2))), True
        n_rows = max(width / tested.step - 1, 1) if tested.step else math.inf
        low, high = wilson(share, tosses, quantile, n_rows)
        return lowest + width * low, lowest + width * high, True
    # What is left is a loss, or a score such as R² that falls short of its best by a loss.
    limit, side = (lowest, 1) if math.isfinite(lowest) else (highest, -1)
    near = log_limits(side * (value - limit), error, quantile)[0]
    far = log_limits(side * (value - limit), error, float(stdtrit(far_degrees, (1 + level) / 2)))[1]
    low, high = sorted([limit + side * near, limit + side * far])
    return low, high, True


def _range_of(tested: Tested) -> tuple[float, float]:
    """Take losses of no declared range as never negative, if none of these is."""
    metric = tested.metric
    is_open_loss = metric.range is None and metric.is_mean and not metric.greater_is_better
    return (0, math.inf) if is_open_loss and tested.losses.min() >= 0 else metric.bounds


class Difference(NamedTuple):
    estimate: Estimate
    low: float
    high: float
    p_value: float
    method: str
    spread: Spread


def difference(first: Tested, second: Tested, level: float) -> Difference:
    """Return the first score minus the second, for two models that were tested on the same rows."""
    spread = measure([first, second], as_difference=True)
    error = math.sqrt(spread.for_learners(spread.of_mean, spread.of_one).item())
    noise = _ROUNDING * max(
        abs(m.contributions(spread.partitions[0]).scores[0]) for m in (first, second)
    )
    value, error = (0.0 if abs(x) <= noise else float(x) for x in (spread.scores[0], error))
    degrees = min(spread.degrees_of_freedom, max(_count_differing(first, second) - 1, 1))
    estimate = Estimate(value, error, spread.n_units, len(first.rows), degrees)
    ours, theirs = first.outcomes, second.outcomes
    if ours is not None and theirs is not None and np.array_equal(np.isnan(ours), np.isnan(theirs)):
        wins, losses = int((ours > theirs).sum()), int((ours < theirs).sum())
        low, high = exact.paired_limits(wins, losses, int(np.isfinite(ours).sum()), level)
        return Difference(estimate, low, high, exact.sign_test(wins, losses), "exact", spread)
    margin, (lowest, highest) = stdtrit(degrees, (1 + level) / 2) * error, first.metric.bounds
    widest = max(highest - lowest, abs(value))
    low, high = np.clip([value - margin, value + margin], -widest, widest).tolist()
    return Difference(estimate, low, high, p_value(estimate), METHOD, spread)


def _count_differing(first: Tested, second: Tested) -> float:
    """Only the units in which two fixed models differ can show how their difference varies."""
    if first.overlap or second.overlap:
        return math.inf
    ours, theirs = (
        m.sample.predicted[np.argsort(m.sample.units, kind="stable")] for m in (first, second)
    )
    differs = (ours != theirs).reshape(len(ours), -1).any(axis=1)
    return min(len(np.unique(p.codes[differs])) for p in first.partitions)


def comparison(first: Tested, second: Tested, level: float, found: Iterable[Finding]) -> Comparison:
    estimate, low, high, p, method, spread = difference(first, second, level)
    whose = "learners' expected" if spread.overlap else "two fitted models'"
    models = [model.held_out.models for model in (first, second)]
    return Comparison(
        difference=estimate.value,
        low=low,
        high=high,
        p_value=p,
        level=level,
        method=method,
        covers=f"the difference in the {whose} {first.metric.label}, {describe_future(first)}",
        standard_error=estimate.standard_error,
        degrees_of_freedom=estimate.degrees_of_freedom,
        models=models if any(models) else None,
        **about_models([first, second], spread, found, width=high - low),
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
