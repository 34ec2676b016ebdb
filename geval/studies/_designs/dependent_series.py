"""When ordinary CV is valid for a time series, and what overlapping targets do to a split."""

import warnings
from collections.abc import Iterator

import numpy as np
from scipy.stats import chi2
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold

from geval._base.checks import as_seed
from geval._base.findings import EvaluationWarning
from geval._core.entry.evaluate import evaluate
from geval.learners import ForestRegressor
from geval.simulate import series
from geval.splitters import OutOfSample, PrequentialCV
from geval.studies._study import Row, Setting, Study, grid

ROWS, TREES, LAGS = 400, 25, 20
FORWARD = {"oos1s": OutOfSample(8), "cv1s": PrequentialCV(20, min_train_periods=10)}


def ljung_box(residuals: np.ndarray) -> float:
    """Return the p-value for residuals, in the order of time, being uncorrelated."""
    centred, n, lags = residuals - residuals.mean(), len(residuals), np.arange(1, LAGS + 1)
    correlations = np.array([centred[lag:] @ centred[:-lag] for lag in lags]) / (centred @ centred)
    return float(chi2.sf(n * (n + 2) * np.sum(correlations**2 / (n - lags)), LAGS))


def replicate(setting: Setting, rng: np.random.Generator) -> Iterator[Row]:
    data = series(ROWS, **setting, random_state=rng)
    shuffled = KFold(8, shuffle=True, random_state=as_seed(rng))
    forest = ForestRegressor(TREES, random_state=as_seed(rng))
    yield Row("naive", "truth", "mse", data.true_error())
    for learner, model in {"linear": LinearRegression(), "forest": forest}.items():
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", EvaluationWarning)  # some splits are wrong on purpose
            results = {"cv": evaluate(model, data.X, data.y, cv=shuffled)}
            for method, cv in FORWARD.items():
                results[method] = evaluate(model, data.X, data.y, time=data.time, cv=cv)
                if data.horizon:
                    results[f"{method}_purged"] = evaluate(
                        model, data.X, data.y, time=data.time, horizon=data.horizon, cv=cv
                    )
        for method, result in results.items():
            yield Row(learner, method, "mse", result.estimate)
        yield Row(learner, "truth", "mse", data.true_error(model.fit(data.X, data.y)))
        held_out = results["cv"].predictions.sort_values("row")
        residuals = (held_out["y_true"] - held_out["y_pred"]).to_numpy()
        yield Row(learner, "cv", "correlated", float(ljung_box(residuals) < 0.05))


STUDY = Study(
    name="dependent_series",
    description="Ordinary CV, forward splits and purging for dependent series",
    settings=[
        *grid(kind=["autoregression", "missing_lag", "slow_features", "random_walk"], horizon=[0]),
        *grid(kind=["overlapping"], horizon=[5, 20, 60]),
    ],
    replicate=replicate,
    repetitions=200,
)
