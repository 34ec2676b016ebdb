"""Which weights turn a CV estimate into the error in a new population, and when they fail."""

from collections.abc import Iterator

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold

from geval._base.checks import as_seed
from geval._core.entry.evaluate import evaluate
from geval.metrics import effective_sample_size
from geval.studies._patients import Population
from geval.studies._study import Row, Setting, Study

FOLDS, UNLABELLED, LABELLED = 5, 1000, 100
OLD = Population()
# `size` is the new mean age, the new share of ill patients, or the rise in the log odds.
SHIFTS = [
    ("none", 0),
    *(("covariate", mean_age) for mean_age in (0.5, 1, 1.5, 2, 3)),
    ("label", 0.6),
    ("concept", 2),
]


def logistic() -> LogisticRegression:
    return LogisticRegression(solver="newton-cholesky")


def replicate(setting: Setting, rng: np.random.Generator) -> Iterator[Row]:
    kind, size = setting["shift"], setting["size"]
    new = Population(size * (kind == "covariate"), size * (kind == "concept"))
    new_share, old_share = size if kind == "label" else new.prevalence(), OLD.prevalence()
    class_weights = np.array([(1 - new_share) / (1 - old_share), new_share / old_share])
    reweighting = class_weights if kind == "label" else np.ones(2)

    X, y = OLD.draw(setting["n"], rng)
    # Label shift keeps each patient with a chance that depends on the class alone.
    X_new, y_new = new.draw(5 * UNLABELLED, rng)
    kept = np.flatnonzero(rng.random(len(y_new)) < reweighting[y_new] / reweighting.max())
    X_new, y_new = X_new[kept[:UNLABELLED]], y_new[kept[:UNLABELLED]]

    folds = KFold(FOLDS, shuffle=True, random_state=as_seed(rng))
    held_out = evaluate(logistic(), X, y, cv=folds, metrics="brier").predictions.sort_values("row")
    losses = (held_out["proba_1"].to_numpy() - y) ** 2
    is_new = np.repeat([0, 1], [len(X), len(X_new)])
    odds = np.exp(logistic().fit(np.vstack([X, X_new]), is_new).decision_function(X))
    weights = {"cv": None, "feature_weights": odds, "class_weights": class_weights[y]}
    if kind == "covariate":
        weights["exact_weights"] = np.exp(size * X[:, 0])
    for method, values in weights.items():
        yield Row("logistic", method, "brier", np.average(losses, weights=values))
    yield Row("logistic", "feature_weights", "effective_rows", effective_sample_size(odds))

    model = logistic().fit(X, y)
    external = (model.predict_proba(X_new[:LABELLED])[:, 1] - y_new[:LABELLED]) ** 2
    yield Row("logistic", "external", "brier", external.mean())
    yield Row("logistic", "truth", "brier", new.true_brier(model, reweighting))


STUDY = Study(
    name="shift",
    description="Importance weights and external validation under three kinds of shift",
    settings=[{"shift": kind, "size": size, "n": n} for kind, size in SHIFTS for n in (500, 5000)],
    replicate=replicate,
    repetitions=200,
)
