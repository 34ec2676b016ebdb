"""Leave-one-site-out: how well it finds the average site, and how far one site lies from that."""

from collections.abc import Iterator

import numpy as np
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import LeaveOneGroupOut

from geval._core.entry.evaluate import evaluate
from geval.studies._patients import Population
from geval.studies._study import Row, Setting, Study, grid

SITE_SIZE, NEW_SITES = 200, 100


def replicate(setting: Setting, rng: np.random.Generator) -> Iterator[Row]:
    n_sites = setting["n_sites"]
    sites = [Population(*e) for e in rng.normal(0, setting["spread"], (n_sites + NEW_SITES, 2))]
    samples = [site.draw(SITE_SIZE, rng) for site in sites[:n_sites]]
    X, y = (np.concatenate(parts) for parts in zip(*samples, strict=True))
    groups = np.arange(n_sites).repeat(SITE_SIZE)

    learner = LogisticRegression(solver="newton-cholesky")
    result = evaluate(learner, X, y, groups=groups, cv=LeaveOneGroupOut(), metrics="brier")
    model = learner.fit(X, y)
    errors = np.array([site.true_brier(model) for site in sites[n_sites:]])
    yield Row("logistic", "leave_one_site_out", "brier", result.estimate)
    yield Row("logistic", "truth", "brier", errors.mean())

    spread = stats.t.ppf(0.975, n_sites - 1) * result.folds["brier"].std()
    for method, variance in {"confidence": 1 / n_sites, "prediction": 1 + 1 / n_sites}.items():
        reach = spread * np.sqrt(variance)
        is_inside = np.abs(np.append(errors, errors.mean()) - result.estimate) <= reach
        yield Row("logistic", method, "covers_a_site", is_inside[:-1].mean())
        yield Row("logistic", method, "covers_the_mean", is_inside[-1])
        yield Row("logistic", method, "width", 2 * reach)


STUDY = Study(
    name="new_site",
    description="The error at the average new site, and at one new site",
    settings=grid(n_sites=[5, 10, 20], spread=[0, 0.3, 0.6]),
    replicate=replicate,
    repetitions=200,
)
