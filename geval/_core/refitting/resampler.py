"""Draw splits of whole clusters and score them. An independent row is a cluster of one."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from geval._base.splitting import Split

#: Fits on each split's training positions, and yields the loss at each of its test positions. For
#: a metric that is not a mean of losses, it yields one value for the whole test set.
Run: TypeAlias = Callable[[Iterable[Split]], Iterable[np.ndarray]]


@dataclass(frozen=True)
class Resampler:
    """All that an interval method knows of the learner and the data."""

    run: Run
    #: Codes 0, 1, ... with none left out.
    cluster_of_row: np.ndarray
    n_clusters: int
    rng: np.random.Generator
    #: A code per cluster. If given, test sets keep the shares of these strata.
    strata: np.ndarray | None = None

    def shuffled(self, clusters: np.ndarray | None = None) -> np.ndarray:
        """Return the clusters in random order, with each stratum spread evenly along it."""
        order = self.rng.permutation(self.n_clusters if clusters is None else clusters)
        if self.strata is None:
            return order
        strata = self.strata[order]
        place = np.empty(len(order))
        for stratum in np.unique(strata):
            size = np.count_nonzero(strata == stratum)
            place[strata == stratum] = (np.arange(size) + self.rng.random()) / size
        return order[np.argsort(place)]

    def subsamples(
        self, count: int, n_test: int, clusters: np.ndarray | None = None
    ) -> Iterator[Split]:
        """Yield splits that test on `n_test` of the clusters and train on the others."""
        for _ in range(count):
            order = self.shuffled(clusters)
            yield self.rows(order[n_test:]), self.rows(order[:n_test])

    def folds(self, n_folds: int) -> np.ndarray:
        """Return a random fold for each row. Folds have about equally many clusters."""
        fold_of_cluster = np.empty(self.n_clusters, dtype=int)
        fold_of_cluster[self.shuffled()] = np.arange(self.n_clusters) * n_folds // self.n_clusters
        return fold_of_cluster[self.cluster_of_row]

    def rows(self, clusters: np.ndarray) -> np.ndarray:
        """Return the positions of the rows in these clusters."""
        chosen = np.zeros(self.n_clusters, dtype=bool)
        chosen[clusters] = True
        return chosen[self.cluster_of_row].nonzero()[0]

    def totals(self, splits: Iterable[Split]) -> tuple[np.ndarray, np.ndarray]:
        """Return the sum and the number of the losses of each split."""
        sums, counts = np.array([(losses.sum(), len(losses)) for losses in self.run(splits)]).T
        return sums, counts


def pool(sums: np.ndarray, counts: np.ndarray) -> tuple[float, float]:
    """Return the mean loss per row of some batches, and its variance if they were independent.

    With equal counts, that is the variance of the batches' means over their number. Otherwise it
    is the usual linearized variance of a ratio, so that each row keeps the same weight.
    """
    n_rows, n_batches = counts.sum(), np.count_nonzero(counts)
    mean = sums.sum() / n_rows
    squares = np.square(sums - mean * counts).sum()
    return float(mean), float(squares / n_rows**2 * n_batches / (n_batches - 1))


def pool_clusters(losses: np.ndarray, cluster_of_loss: np.ndarray) -> tuple[float, float]:
    """Return the mean loss and its variance, counting each cluster as one observation."""
    return pool(np.bincount(cluster_of_loss, losses), np.bincount(cluster_of_loss))
