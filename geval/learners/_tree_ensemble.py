"""Loops over trees: grow and keep them, predict from them, or do both at once."""

import math
from typing import NamedTuple

import numpy as np

from geval.learners._tree_compile import allocator, kernel, u
from geval.learners._tree_grow import TrainingSet, grow_tree, new_workspace, threshold_of
from geval.learners._tree_lanes import float_bits
from geval.learners._tree_ranks import ranks_pay
from geval.learners._tree_split import MAX_ROWS

# Rows that descend a tree together. They fit the first-level cache beside it.
_BLOCK = 256
# Passes of two levels each, before rows in a leaf are set aside. Few leaves lie near the root.
_FIRST_PASSES, _LATER_PASSES = 4, 2


class Trees(NamedTuple):
    """Some trees, end to end. Children are numbered from their tree's root.

    A leaf is its own left child and has an infinite threshold, so a row that reaches it stays.
    """

    roots: np.ndarray
    child: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray
    value: np.ndarray


def prepare_training_set(
    X: np.ndarray,
    targets: np.ndarray,
    n_classes: int,
    *,
    n_draws: int,
    replace: bool,
    max_features: int,
    min_samples_split: int,
    seed: int,
) -> TrainingSet:
    """Sort the features, and fix the types so that each kernel is compiled only once."""
    if len(X) > MAX_ROWS:
        raise ValueError(f"`X` has {len(X)} rows, but a forest takes {MAX_ROWS}. Use a sample.")
    columns = as_columns(X)
    return TrainingSet(
        columns,
        columns.argsort(axis=1).astype(np.uint32),
        np.array(targets, dtype=np.int64),
        int(n_classes),
        int(n_draws),
        bool(replace),
        int(max_features),
        int(min_samples_split),
        np.uint64(int(seed) % 2**64),
        bool(ranks_pay(len(X), len(columns), max_features)),
    )


def as_columns(X: np.ndarray) -> np.ndarray:
    """Return a copy of `X` with one feature per row."""
    return np.array(X.T, dtype=np.float64, order="C")


@kernel
def to_fixed_point(y: np.ndarray, n_draws: int) -> tuple[np.ndarray, float, float]:
    """Return integers, a centre and a unit, with y close to centre + unit · integers.

    Sums of integers do not depend on their order, and lose nothing to a large offset. The unit is
    about 1e-15 of the range of y, and coarser from 2,048 draws on so that no sum overflows.
    """
    low, high = y.min(), y.max()
    centre = low / 2 + high / 2
    bits = min(50, 61 - math.frexp(float(n_draws))[1])
    exponent = math.frexp(max(high - centre, centre - low))[1]
    unit = math.ldexp(1.0, max(exponent - bits, -1074))
    integers = np.empty(len(y), np.int64)
    for i in range(len(y)):
        integers[i] = np.rint((y[i] - centre) / unit)
    return integers, centre, unit


def grow_trees(training: TrainingSet, first: int, stop: int) -> Trees:
    """Grow and return the trees numbered from `first` up to `stop`."""
    # A kernel that returns a named tuple crashes Python if Ctrl-C was pressed while it ran.
    return Trees(*_grow_trees(training, first, stop))


@kernel
def _grow_trees(training: TrainingSet, first: int, stop: int) -> tuple[np.ndarray, ...]:
    work = new_workspace(training, 0)
    no_tests = np.empty((len(training.columns), 0))
    width = work.totals.shape[1]
    roots = np.zeros(stop - first + 1, np.int64)
    child, feature = np.empty(0, np.uint32), np.empty(0, np.uint32)
    threshold, value = np.empty(0), np.empty(0)
    for t in range(stop - first):
        n_nodes = grow_tree(training, work, first + t, no_tests)
        root = roots[t]
        roots[t + 1] = root + n_nodes
        if root + n_nodes > len(child):
            room = root + n_nodes * (stop - first - t) * 9 // 8
            child, feature = _enlarge(child, room), _enlarge(feature, room)
            threshold, value = _enlarge(threshold, room), _enlarge(value, room * width)
        # A loop without branches lets the waits for memory overlap. Leaves are overwritten below.
        for node in range(n_nodes):
            threshold[u(root + node)] = threshold_of(training, work, node)
        for node in range(n_nodes):
            at = u(root + node)
            is_leaf = work.child[node] == 0
            child[at], feature[at] = node if is_leaf else work.child[node], work.feature[node]
            threshold[at] = np.inf if is_leaf else threshold[at]
            for k in range(width):
                value[u((root + node) * width + k)] = work.totals[node, k] / work.size[node]
    end = roots[-1]
    values = value[: end * width].reshape(end, width)
    return roots, child[:end], feature[:end], threshold[:end], values


@allocator
def _enlarge(array: np.ndarray, length: int) -> np.ndarray:
    larger = np.empty(length, array.dtype)
    for i in range(len(array)):
        larger[i] = array[i]
    return larger


@kernel
def add_predictions(trees: Trees, X: np.ndarray, sums: np.ndarray) -> None:
    """Add each tree's leaf values to `sums`, tree by tree."""
    nodes, rows = np.empty(_BLOCK, np.uint32), np.empty(_BLOCK, np.uint32)
    leaves = np.empty(_BLOCK, np.uint32)
    keys = _as_ordered_integers(X.ravel()).reshape(X.shape)
    for t in range(len(trees.roots) - 1):
        root = trees.roots[t]
        child, feature, value = trees.child[root:], trees.feature[root:], trees.value[root:]
        threshold = _as_ordered_integers(trees.threshold[root : trees.roots[t + 1]])
        for first in range(0, len(X), _BLOCK):
            block = keys[first : first + _BLOCK]
            n_active, n_passes = len(block), _FIRST_PASSES
            for i in range(n_active):
                nodes[i], rows[i] = 0, i
            # All rows descend together, so that their steps overlap and none needs a branch.
            while n_active:
                for _ in range(n_passes):
                    for j in range(n_active):
                        node, x = nodes[j], block[rows[j]]
                        below = u(child[node]) + u(x[feature[node]] > threshold[node])
                        nodes[j] = child[below] + u(x[feature[below]] > threshold[below])
                kept = 0
                for j in range(n_active):
                    node, row = nodes[j], rows[j]
                    leaves[row], nodes[u(kept)], rows[u(kept)] = node, node, row
                    kept += child[node] != node
                n_active, n_passes = kept, _LATER_PASSES
            for k in range(sums.shape[1]):
                for i in range(len(block)):
                    sums[u(first + i), k] += value[leaves[i], k]


@allocator
def _as_ordered_integers(floats: np.ndarray) -> np.ndarray:
    """Return integers that compare as the floats do, and faster."""
    integers = np.empty(len(floats), np.uint64)
    for i in range(len(floats)):
        bits = float_bits(floats[i] + 0.0)  # the sum turns -0.0 into 0.0
        integers[i] = u(bits ^ (bits >> 63 | -1 << 63))
    return integers


@kernel
def fit_predict(
    training: TrainingSet, n_trees: int, test_columns: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the mean of the trees' predictions and, for regression, their sample variance."""
    n_test = test_columns.shape[1]
    work = new_workspace(training, n_test)
    sums = np.zeros((n_test, work.totals.shape[1]))
    # Squares are taken around the first tree's prediction, so that they do not cancel.
    first, shifts, squares = np.zeros(n_test), np.zeros(n_test), np.zeros(n_test)
    for tree in range(n_trees):
        grow_tree(training, work, tree, test_columns)
        for i in range(n_test):
            leaf = work.leaf_of[i]
            for k in range(training.n_classes):
                sums[i, k] += work.totals[leaf, k] / work.size[leaf]
            if training.n_classes == 0:
                value = work.totals[leaf, 0] / work.size[leaf]
                if tree == 0:
                    first[i] = value
                sums[i, 0] += value
                shifts[i] += value - first[i]
                squares[i] += (value - first[i]) ** 2
    for i in range(n_test):
        squares[i] = max(squares[i] - shifts[i] ** 2 / n_trees, 0.0) / max(n_trees - 1, 1)
        for k in range(sums.shape[1]):
            sums[i, k] /= n_trees
    return sums, squares
