"""How well CV estimates six metrics of a classifier, and what pooling does to the AUC."""

import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.model_selection import KFold, LeaveOneOut, StratifiedKFold

from geval._base.checks import as_seed
from geval._base.findings import EvaluationWarning
from geval._core.entry.evaluate import evaluate
from geval._core.entry.score import score
from geval.studies._small_logistic import SmallLogistic
from geval.studies._study import Row, Setting, Study

FOLDS, FEW_ROWS = 5, 30
GAP = np.array([1, 0.5, 0, 0, 0])  # between the means of the two normal classes
RANKING = ["roc_auc", "average_precision"]
METRICS = ["error_rate", "brier", "log_loss", *RANKING, "calibration_slope"]


def true_scores(model: SmallLogistic, share: float) -> pd.Series:
    """The log odds are normal in each class, so a weighted grid of them stands for all new rows."""
    slopes, grid = model.slopes_, np.linspace(-6, 7, 651)
    length = np.linalg.norm(slopes)
    density = np.exp(-(np.append(grid, grid - GAP @ slopes / length) ** 2) / 2)
    y, chances = np.repeat([0, 1], len(grid)), expit(model.intercept_ + length * np.tile(grid, 2))
    weights = density * np.where(y, share, 1 - share)
    return score(y, proba=chances, weights=weights, metrics=METRICS).scores


def estimates(setting: Setting, rng: np.random.Generator) -> Iterator[tuple[str, pd.Series]]:
    y, seed = (np.arange(setting["n"]) < setting["n_positive"]).astype(int), as_seed(rng)
    X = rng.normal(size=(len(y), len(GAP))) + np.outer(y, GAP)
    learner = SmallLogistic(setting["penalty"])
    stratified = StratifiedKFold(FOLDS, shuffle=True, random_state=seed)
    result = evaluate(learner, X, y, cv=stratified, metrics=METRICS, aggregate="pooled")
    yield "stratified_cv_pooled", result.scores
    # All the folds have equally many pairs, so this is also aggregate="pairs".
    yield "stratified_cv", result.folds[RANKING].mean()
    if setting["n"] == FEW_ROWS:
        schemes = {"cv": KFold(FOLDS, shuffle=True, random_state=seed), "loo": LeaveOneOut()}
        for name, cv in schemes.items():
            pooled = evaluate(learner, X, y, cv=cv, metrics="roc_auc", aggregate="pooled")
            yield f"{name}_pooled", pooled.scores
    yield "truth", true_scores(learner.fit(X, y), y.mean())


def replicate(setting: Setting, rng: np.random.Generator) -> Iterator[Row]:
    # geval warns of pooling, which is what the study is about.
    with warnings.catch_warnings(action="ignore", category=EvaluationWarning):
        found = dict(estimates(setting, rng))
    for method, scores in found.items():
        yield from (Row("logistic", method, str(name), value) for name, value in scores.items())


STUDY = Study(
    name="classifier_metrics",
    description="Six metrics of a classifier under CV, with few rows and with a rare class",
    settings=[
        *({"n": FEW_ROWS, "n_positive": FEW_ROWS // 2, "penalty": p} for p in (1, 10, 100)),
        *(
            {"n": n, "n_positive": k, "penalty": 1}
            for n, k in [(400, 200), (2000, 200), (2000, 20)]
        ),
    ],
    replicate=replicate,
    repetitions=200,
    quick_repetitions=3,
)
