"""How often the band of a calibration curve covers the truth, for patients in hospitals."""

from collections.abc import Iterator

import numpy as np
from sklearn.model_selection import GroupKFold, KFold

from geval._base.checks import as_seed
from geval._core.entry.evaluate import evaluate
from geval.studies._patients import Population
from geval.studies._small_logistic import SmallLogistic
from geval.studies._study import Row, Setting, Study, grid

PATIENTS, BINS, FOLDS, NEW_PATIENTS = 2000, 5, 5, 20_000


def replicate(setting: Setting, rng: np.random.Generator) -> Iterator[Row]:
    groups, spread = np.arange(PATIENTS) % setting["n_sites"], setting["spread"]
    effects = rng.normal(0, spread, size=int(setting["n_sites"]))
    X, y = Population(0, effects[groups]).draw(PATIENTS, rng)
    # Every new patient comes from a hospital of their own.
    X_new = rng.normal(size=(NEW_PATIENTS, 2))
    risks = Population(0, rng.normal(0, spread, NEW_PATIENTS)).risk(X_new)
    learner = SmallLogistic()
    predicted = learner.fit(X, y).predict_proba(X_new)[:, 1]
    # Both designs have one repeat, so that they differ only in the groups.
    for method, cv in {
        "cv": KFold(FOLDS, shuffle=True, random_state=as_seed(rng)),
        "grouped_cv": GroupKFold(FOLDS),
    }.items():
        declared = groups if method == "grouped_cv" else None
        curve = evaluate(learner, X, y, cv=cv, groups=declared, metrics="brier").calibration(BINS)
        bin_of = np.searchsorted(curve.index.right, predicted)
        truth = np.bincount(bin_of, risks) / np.bincount(bin_of)
        yield Row(
            "logistic",
            method,
            "coverage",
            np.mean(curve["low"].le(truth) & curve["high"].ge(truth)),
        )
        yield Row("logistic", method, "width", np.mean(curve["high"] - curve["low"]))


STUDY = Study(
    name="calibration_band",
    description="The coverage of a calibration curve's band, with and without the hospitals",
    settings=grid(n_sites=[10, 40], spread=[0, 1]),
    replicate=replicate,
    repetitions=300,
)
