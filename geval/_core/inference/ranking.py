"""Rank many candidates: which could be the best, and what the winner's score is really worth."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from geval._base.findings import Finding, distinct
from geval._base.text import metric_words
from geval._core.inference.caveats import caveats
from geval._core.inference.contributions import Tested
from geval._core.inference.limits import value_range
from geval._core.inference.results import Ranking
from geval._core.inference.unit_t import describe_future, ends
from geval._core.inference.variance import Spread, measure

_DRAWS = 2000
#: How much noise is added before choosing, in standard errors. With 1 this is the bootstrap's
#: correction, which judges a noisier choice than the real one, and so is too pessimistic.
_NOISE = 0.5


def ranking(
    candidates: Mapping[Any, Tested],
    level: float,
    found: list[Finding],
    rng: np.random.Generator | None = None,
) -> Ranking:
    """Return the ranking of models that were tested on the same rows.

    Random draws only integrate over a normal distribution, so the user has no seed to choose. They
    come from `rng`, or else each of the two integrals starts from a fixed seed.
    """
    models = list(candidates.values())
    spread, metric = measure(models), models[0].metric
    sign = -1 if metric.greater_is_better else 1
    losses = sign * spread.scores
    low, high, _ = np.transpose([ends(m, spread, at, level) for at, m in enumerate(models)])
    table = pd.DataFrame(
        {
            "estimate": spread.scores,
            "low": low,
            "high": high,
            "could_be_best": _could_be_best(losses, spread, level, rng or np.random.default_rng(0)),
        },
        index=pd.Index(list(candidates), name="candidate", tupleize_cols=False),
    ).iloc[np.argsort(losses, kind="stable")]
    corrected = sign * _without_selection_bias(
        losses, spread.for_models(), rng or np.random.default_rng(0)
    )
    findings = distinct([*found, *caveats(models, spread, width=(high - low).max())])
    return Ranking(
        table=table,
        best=table.index[0],
        corrected=float(np.clip(corrected, *value_range(metric))),
        level=level,
        metric=metric.name,
        covers=f"each candidate's {metric_words(metric.name)}, {describe_future(models[0])}",
        n_units=spread.n_units,
        units=spread.units,
        findings=findings,
        warnings=[finding.message for finding in findings],
    )


def _draw(covariance: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return normal errors of all the scores at once, each also with the opposite sign."""
    values, vectors = np.linalg.eigh(covariance)
    # This root does not depend on the signs of the eigenvectors, which vary between processors.
    root = vectors * np.sqrt(np.maximum(values, 0)) @ vectors.T
    errors = rng.standard_normal((_DRAWS, len(root))) @ root
    return np.vstack([errors, -errors])


def _of_differences(covariance: np.ndarray) -> np.ndarray:
    variances = np.diag(covariance)
    return np.maximum(variances[:, None] + variances - 2 * covariance, 0)


def _could_be_best(
    losses: np.ndarray, spread: Spread, level: float, rng: np.random.Generator
) -> np.ndarray:
    """Keep each candidate that no other beats by more than chance allows (Hsu's method)."""
    of_mean, of_one = _of_differences(spread.of_mean), _of_differences(spread.of_one)
    # Rounding must neither tell copies of one model apart, nor divide by zero.
    tiny = 1e-6 * np.sqrt(np.diag(spread.of_one).max()) + 1e-12 * abs(losses).max() or 1
    errors = np.maximum(np.sqrt(spread.for_learners(of_mean, of_one)), tiny)
    worst_gaps = ((losses[:, None] - losses) / errors).max(axis=1)
    draws, degrees = _draw(spread.of_one, rng), spread.degrees_of_freedom
    # Each difference has an estimated standard error of its own.
    wobble = np.sqrt(rng.chisquare(degrees, draws.shape) / degrees)
    by_chance = [
        np.quantile(((draws[:, [own]] - draws) / (scales * wobble)).max(axis=1), level)
        for own, scales in enumerate(np.maximum(np.sqrt(of_one), tiny))
    ]
    return worst_gaps <= np.maximum(by_chance, 1e-3)


def _without_selection_bias(
    losses: np.ndarray, covariance: np.ndarray, rng: np.random.Generator
) -> float:
    """Choose on the scores plus noise, and judge on the scores minus that noise.

    The two versions are independent, as a bootstrap sample and the units that it leaves out are.
    """
    errors = _draw(covariance, rng)
    winners = (losses + _NOISE * errors).argmin(axis=1)
    return float(np.mean(losses[winners] - errors[np.arange(len(errors)), winners] / _NOISE))
