"""Let the interval methods that need many fits ask the engine for them."""

from collections.abc import Iterable, Iterator
from numbers import Real
from typing import Any

import numpy as np

from geval._base.checks import encode_labels
from geval._base.findings import Finding, distinct, urgent
from geval._core.fitting.engine import Engine, Task
from geval._core.fitting.held_out import Predicted
from geval._core.inference.caveats import no_width
from geval._core.inference.methods import MIN_CLUSTERS, SUBSAMPLE_TEST_SHARE
from geval._core.inference.resampler import Resampler
from geval.splitters._base import Split

#: Below this many independent test rows, a score such as R² is visibly biased.
SMALL_TEST_SET = 30


def check_level(level: Any) -> None:
    if not isinstance(level, Real) or not 0 < float(level) < 1:
        raise ValueError(
            f"level={level!r} is not allowed. Use a number between 0 and 1, such as 0.95 for 95%."
        )


class Refitting:
    """The losses of the engine's one model, or those of its first minus those of its second."""

    def __init__(self, engine: Engine, rng: np.random.Generator) -> None:
        self._engine, (self._metric,) = engine, engine.metrics
        data, unit = engine.data, engine.design.future.unit
        if unit is None or data.structure.weights is not None:
            raise ValueError(
                "This method draws splits of independent rows or groups, so it cannot allow for "
                "time, space, crossed groups or weights. Use method='auto'."
            )
        (clusters,) = engine.design.clusters
        self.n_clusters, self.unit = int(clusters.max()) + 1, unit
        if self.n_clusters < MIN_CLUSTERS:
            raise ValueError(
                f"This method needs at least {MIN_CLUSTERS} {self.unit}, but "
                f"`{'X' if self.unit == 'rows' else 'groups'}` has {self.n_clusters}. Get more "
                f"{self.unit}, or use method='auto'."
            )
        # A ranking needs both classes in every test set, and does not depend on their shares.
        stratify = self._metric.form == "ranking" and self.n_clusters == data.n_rows
        strata = encode_labels(data.targets, "y")[0] if stratify else None
        self.resampler = Resampler(self._run, clusters, self.n_clusters, rng, strata)

    def _run(self, splits: Iterable[Split]) -> Iterator[np.ndarray]:
        n_rows = self._engine.data.n_rows
        tasks = (
            Task(
                train,
                test,
                f"a fit of `{{name}}` to {len(train)} of the {n_rows} rows",
                int(train.sum()),
            )
            for train, test in splits
        )
        for test, by_model in self._engine.run(tasks):
            first, *others = (self._losses(test, fitted.predicted) for fitted in by_model.values())
            yield first - others[0] if others else first

    def _losses(self, test: np.ndarray, predicted: Predicted) -> np.ndarray:
        metric, classes = self._metric, self._engine.classes
        targets, values = self._engine.data.targets[test], predicted.for_metric(metric)
        if metric.row_losses is None:
            losses = np.array([metric(targets, values, labels=classes)])
        else:
            losses = metric._by_row(targets, values, classes)
        if not np.isfinite(losses).all():
            raise ValueError(
                f"The `metric` {metric.name!r} is undefined on a test set of {len(test)} rows, as "
                f"when they all have the same target. Get more rows, above all of the rarest "
                f"class, or use a mean over rows, such as 'mse' or 'brier'."
            )
        return losses

    def findings(self, *, width: float, test_share: float = SUBSAMPLE_TEST_SHARE) -> list[Finding]:
        """Return all that may mislead in the finished interval."""
        found, metric = self._engine.findings(), self._metric
        n_test = round(test_share * self.n_clusters)
        is_mean = metric.row_losses is not None or metric.form == "mean"
        if not (is_mean or self.resampler.strata is not None) and n_test < SMALL_TEST_SET:
            text = (
                f"{metric.name!r} is not a mean over rows, and each test set has only {n_test} of "
                f"the {self.unit}, so it can be far from its value on many {self.unit}. Prefer a "
                f"mean over rows, such as 'mse' or 'error_rate'."
            )
            found.append(urgent("small_test_sets", text, "confidence_intervals", n_test=n_test))
        return distinct([*found, no_width(width)])


def check_method_draws_splits(method: str, cv: Any, weighted_fit: bool) -> None:
    if cv is not None or weighted_fit:
        raise ValueError(
            f"method={method!r} draws its own splits and uses no weights, so it takes no "
            f"`{'weighted_fit' if cv is None else 'cv'}`. Leave that out, or use method='auto'."
        )
