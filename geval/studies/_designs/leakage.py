"""How much each step flatters a model when it comes before the split, and not inside it.

A step takes training rows and their classes. It returns both as the learner will see them, and
the function that prepares a new row. That function gets no classes, so they cannot leak through it.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold

from geval._base.checks import as_seed
from geval._core.entry.evaluate import evaluate
from geval.learners import ForestClassifier
from geval.studies._study import Row, Setting, Study, grid

FOLDS, NEW_ROWS = 5, 1000
# With a signal, the means of the two classes differ in the first few features.
INFORMATIVE, DISTANCE = 3, 0.8

Prepare = Callable[[np.ndarray], np.ndarray]
Prepared = tuple[np.ndarray, np.ndarray, Prepare]
Step = Callable[[np.ndarray, np.ndarray, np.random.Generator], Prepared]


def scale(X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> Prepared:
    mean, spread = X.mean(axis=0), X.std(axis=0)
    return (X - mean) / spread, y, lambda new: (new - mean) / spread


def impute(X: np.ndarray, y: np.ndarray, rng: np.random.Generator, *, by_class: bool) -> Prepared:
    mean = np.nanmean(X, axis=0)
    fill = np.array([np.nanmean(X[y == c], axis=0) for c in (0, 1)])[y] if by_class else mean
    return np.where(np.isnan(X), fill, X), y, lambda new: np.where(np.isnan(new), mean, new)


def select(X: np.ndarray, y: np.ndarray, rng: np.random.Generator, *, keep: int) -> Prepared:
    best = np.argsort(-np.abs((y - y.mean()) @ X) / X.std(axis=0))[:keep]
    return X[:, best], y, lambda new: new[:, best]


def encode(X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> Prepared:
    """Replace the category in the last column by the share of ones among its rows."""

    def prepare(rows: np.ndarray) -> np.ndarray:
        seen, wanted = X[:, -1].astype(int), rows[:, -1].astype(int)
        count, ones = (np.bincount(seen, w, wanted.max() + 1)[wanted] for w in (None, y))
        share = np.where(count > 0, ones / np.maximum(count, 1), y.mean())
        return np.column_stack([rows[:, :-1], share])

    return prepare(X), y, prepare


def oversample(X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> Prepared:
    copies = rng.choice(np.flatnonzero(y), len(y) - 2 * y.sum())
    return np.vstack([X, X[copies]]), np.append(y, y[copies]), np.asarray


def duplicate(X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> Prepared:
    """Enter a quarter of the rows twice."""
    copies = rng.choice(len(y), len(y) // 4, replace=False)
    return np.vstack([X, X[copies]]), np.append(y, y[copies]), np.asarray


def add_treatment(X: np.ndarray, y: np.ndarray, rng: np.random.Generator) -> Prepared:
    """Add a treatment that 90% of the ill and 5% of the others got. No new patient has had it."""
    treated = rng.random(len(y)) < np.where(y, 0.9, 0.05)
    return np.column_stack([X, treated]), y, lambda new: np.pad(new, [(0, 0), (0, 1)])


class Leak(NamedTuple):
    """A step, and the data that call for it."""

    step: Step
    n_features: int = 10
    share_of_ones: float = 0.5
    share_missing: float = 0
    rows_per_category: int = 0


LEAKS = {
    "scaling": Leak(scale),
    "imputation": Leak(partial(impute, by_class=False), share_missing=0.3),
    "imputation_by_class": Leak(partial(impute, by_class=True), share_missing=0.3),
    "selection_of_20": Leak(partial(select, keep=5), n_features=20),
    "selection_of_2000": Leak(partial(select, keep=50), n_features=2000),
    "target_encoding": Leak(encode, rows_per_category=2),
    "oversampling": Leak(oversample, share_of_ones=0.1),
    "duplicates": Leak(duplicate),
    "later_feature": Leak(add_treatment),
}


class StepThenLearner(ClassifierMixin, BaseEstimator):
    """A pipeline whose step may also add training rows, which scikit-learn's does not allow."""

    def __init__(self, step: Step, learner: Any, seed: int) -> None:
        self.step, self.learner, self.seed = step, learner, seed

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        X, y, self.prepare_ = self.step(X, y, np.random.default_rng(self.seed))
        self.model_ = clone(self.learner).fit(X, y)
        self.classes_ = self.model_.classes_
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.model_.predict(self.prepare_(X))


def draw(setting: Setting, size: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    leak = LEAKS[setting["leak"]]
    y = (np.arange(size) < leak.share_of_ones * size).astype(int)
    # Uniform with variance 1, since millions of normal draws would take most of the study's time.
    X = rng.uniform(-np.sqrt(3), np.sqrt(3), (size, leak.n_features))
    if setting["signal"] == "some":
        X[:, :INFORMATIVE] += DISTANCE * y[:, None]
    if leak.share_missing:
        X[rng.random(X.shape) < leak.share_missing] = np.nan
    if leak.rows_per_category:
        X[:, -1] = rng.integers(setting["n"] // leak.rows_per_category, size=size)
    return X, y


def balanced_error(y_true: np.ndarray, y_pred: np.ndarray) -> float:
    """Return the mean of the two classes' error rates. Guessing gives 0.5 at any class sizes."""
    return float(np.mean([np.mean(y_pred[y_true == c] != c) for c in (0, 1)]))


def replicate(setting: Setting, rng: np.random.Generator) -> Iterator[Row]:
    (X, y), (X_new, y_new) = draw(setting, setting["n"], rng), draw(setting, NEW_ROWS, rng)
    step, seed = LEAKS[setting["leak"]].step, as_seed(rng)
    folds = StratifiedKFold(FOLDS, shuffle=True, random_state=seed)
    X_leaky, y_leaky, _ = step(X, y, np.random.default_rng(seed))
    learners = {
        "logistic": LogisticRegression(solver="newton-cholesky"),
        "forest": ForestClassifier(25, min_samples_split=2, bootstrap=True, random_state=seed),
    }
    for name, learner in learners.items():
        whole = StepThenLearner(step, learner, seed)
        for method, task in {
            "before": (learner, X_leaky, y_leaky),
            "inside": (whole, X, y),
        }.items():
            estimate = evaluate(*task, cv=folds, metrics=balanced_error).estimate
            yield Row(name, method, "balanced_error", estimate)
        truth = balanced_error(y_new, whole.fit(X, y).predict(X_new))
        yield Row(name, "truth", "balanced_error", truth)


STUDY = Study(
    name="leakage",
    description="Steps before the split against the same steps inside it",
    settings=grid(leak=list(LEAKS), n=[50, 500], signal=["none", "some"]),
    replicate=replicate,
    repetitions=100,
    quick_repetitions=2,
)
