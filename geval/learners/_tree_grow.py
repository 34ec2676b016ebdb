"""Grow one tree, for regression or for classification.

Each feature is sorted once per forest. A tree keeps its drawn rows in one sorted list per feature,
and a split partitions the lists stably, so no node sorts anything. With many features it keeps only
the first list, and each node makes those that it needs from ranks.
"""

from typing import NamedTuple

import numpy as np

from geval.learners._tree_compile import allocator, helper, u, view
from geval.learners._tree_lists import CLASS_BITS, SLACK, partition, route, row_of
from geval.learners._tree_random import derive, draw_features, draw_rows, tree_keys
from geval.learners._tree_ranks import Sorter, new_sorter, sort_by
from geval.learners._tree_split import (
    NO_CUT,
    beats,
    has_gain,
    locate,
    midpoint,
    position_of,
    reciprocals,
    scan_classes,
    scan_three_classes,
    scan_two_classes,
    scan_values,
)

# The smaller child grows first, so at most log2(rows) nodes wait.
_MAX_WAITING = 32


class TrainingSet(NamedTuple):
    """The training data and the settings, which all trees of a forest share."""

    columns: np.ndarray  # (features, rows)
    order: np.ndarray  # (features, rows): the rows, sorted by each feature
    targets: np.ndarray  # class codes, or the target in fixed point
    n_classes: int  # 0 for regression
    n_draws: int
    replace: bool
    max_features: int
    min_samples_split: int
    seed: np.uint64
    by_ranks: bool  # whether a node keeps one list, and not one per feature


class _Task(NamedTuple):
    """A node that waits to be split."""

    node: int
    key: np.int64
    length: int  # of each of its lists
    lists_at: int
    free_at: int  # where its children's lists go
    n_tests: int
    tests_at: int
    free_tests_at: int  # where its children's test rows go


class Workspace(NamedTuple):
    """The latest tree, and the memory in which the next one grows."""

    child: np.ndarray  # per node: the left child, which the right one follows; 0 for a leaf
    feature: np.ndarray
    beside: np.ndarray  # per node: the row just left of its cut, and the row just right of it
    size: np.ndarray  # per node: the number of draws
    totals: np.ndarray  # per node: the draws of each class, or the sum of the targets
    leaf_of: np.ndarray  # per test row
    entries: np.ndarray  # the sorted lists of all rows
    lists: np.ndarray  # two stacks of lists; children use the one that their parent does not
    tests: np.ndarray  # two halves of test rows, used in the same way
    marks: np.ndarray  # for `partition`
    sorter: Sorter
    stack: np.ndarray  # one waiting `_Task` per row
    counts: np.ndarray  # per row: how often it was drawn
    tied: np.ndarray  # per feature: whether any value repeats
    pool: np.ndarray
    tried: np.ndarray  # the features that the current node draws from the pool
    left: np.ndarray  # per class: the draws left of a cut
    inverse: np.ndarray
    gains: np.ndarray  # two rows, for the cuts of the best feature so far and of the current one


@allocator
def new_workspace(training: TrainingSet, n_test: int) -> Workspace:
    """Allocate all that `grow_tree` needs."""
    p, n = training.columns.shape
    n_nodes, width = 2 * min(n, training.n_draws), max(training.n_classes, 1)
    tied = np.zeros(p, np.bool_)
    n_lists = _count_lists(training)
    entries = np.empty(n_lists * n + SLACK, np.uint32)
    for f in range(p):
        x, order = training.columns[f], training.order[f]
        for i in range(n - 1):
            tied[f] |= x[order[i]] == x[order[i + 1]]
        for i in range(n if f < n_lists else 0):
            code = training.targets[order[i]] if 0 < training.n_classes <= 3 else 0
            entries[f * n + i] = order[i] << CLASS_BITS | code
    return Workspace(
        np.zeros(n_nodes, np.uint32),
        np.zeros(n_nodes, np.uint32),
        np.zeros((n_nodes, 2), np.uint32),
        np.empty(n_nodes, np.int64),
        np.empty((n_nodes, width), np.int64),
        np.empty(n_test, np.uint32),
        entries,
        np.empty(2 * (n_lists * n + _MAX_WAITING * SLACK), np.uint32),
        np.empty(2 * n_test, np.uint32),
        np.zeros(n << CLASS_BITS, np.uint8),
        new_sorter(training.order, training.max_features if training.by_ranks else 0),
        np.empty((_MAX_WAITING, 8), np.int64),
        np.empty(n, np.int32),
        tied,
        np.arange(p).astype(np.uint32),
        np.empty(training.max_features, np.uint32),
        np.empty(width, np.int64),
        reciprocals(training.n_draws),
        np.empty((2, n)),
    )


@helper
def grow_tree(training: TrainingSet, work: Workspace, tree: int, test_columns: np.ndarray) -> int:
    """Grow tree number `tree` in `work`, and return its number of nodes.

    If there are test rows, grow only the branches that they reach, and fill ``work.leaf_of``.
    """
    rows_key, key = tree_keys(training.seed, tree)
    length = _plant(training, work, rows_key)
    n_lists, n_test = _count_lists(training), test_columns.shape[1]
    for i in range(n_test):
        work.tests[i] = i
    root = _Task(0, np.int64(key), length, 0, len(work.lists) // 2, n_test, 0, n_test)
    n_nodes, top = 1, _schedule(training, work, 0, root)

    while top:
        top -= 1
        at = work.stack[u(top)]
        task = _Task(at[0], at[1], at[2], at[3], at[4], at[5], at[6], at[7])
        node, length = task.node, task.length
        lists = view(work.lists, task.lists_at, n_lists * length)
        f, entries, n_left = _best_cut(training, work, node, lists, length, u(task.key))
        if f < 0:
            _settle(work, task)
            continue
        work.child[u(node)], work.feature[u(node)] = n_nodes, f
        for side in range(2):
            work.beside[u(node), side] = row_of(entries[u(n_left - 1 + side)])
        n_tests_left = 0
        if n_test:
            tests = view(work.tests, task.tests_at, task.n_tests)
            routed = view(work.tests, task.free_tests_at, task.n_tests)
            threshold = threshold_of(training, work, node)
            n_tests_left = route(tests, test_columns[u(f)], threshold, routed)

        # Only the smaller child's rows need to be counted and marked.
        side = int(2 * n_left > length)
        large = _child(task, 1 - side, n_nodes, n_left, n_tests_left, 0)
        small = _child(task, side, n_nodes, n_left, n_tests_left, n_lists * large.length + SLACK)
        n_nodes += 2
        few = view(entries, side * n_left, small.length)
        _tally(training, work, small.node, few)
        _subtract(work, large.node, node, small.node)
        before = top
        between = _schedule(training, work, before, large)
        top = _schedule(training, work, between, small)
        if top > before:
            inside = view(work.lists, small.lists_at, n_lists * small.length)
            outside = view(work.lists, large.lists_at, n_lists * large.length)
            partition(lists, few, work.marks, inside, outside, top > between)
    return n_nodes


@helper
def threshold_of(training: TrainingSet, work: Workspace, node: int) -> float:
    """Return where a node cuts. Looking it up as the tree grows would wait for memory each time."""
    x = training.columns[work.feature[u(node)]]
    return midpoint(x[work.beside[u(node), 0]], x[work.beside[u(node), 1]])


@helper
def _count_lists(training: TrainingSet) -> int:
    return 1 if training.by_ranks else len(training.columns)


@helper
def _plant(training: TrainingSet, work: Workspace, key: np.uint64) -> int:
    """Draw the rows, set up the root, and return the number of distinct rows."""
    draw_rows(key, training.n_draws, training.replace, work.counts)
    n_lists, n = _count_lists(training), len(work.counts)
    spare, n_out = view(work.lists, len(work.lists) // 2, n_lists * n), 0
    for i in range(n):
        spare[u(n_out)] = work.entries[i]
        n_out += work.counts[row_of(work.entries[i])] == 0
    left_out = view(spare, 0, n_out)
    partition(view(work.entries, 0, n_lists * n), left_out, work.marks, spare, work.lists, False)
    _tally(training, work, 0, view(work.lists, 0, n - n_out))
    return n - n_out


@helper
def _child(task: _Task, side: int, n_nodes: int, n_left: int, n_tests: int, skip: int) -> _Task:
    """Return the task of the left (0) or right (1) child, with its lists `skip` places further."""
    return _Task(
        n_nodes + side,
        np.int64(derive(u(task.key), side)),
        n_left + side * (task.length - 2 * n_left),
        task.free_at + skip,
        task.lists_at,
        n_tests + side * (task.n_tests - 2 * n_tests),
        task.free_tests_at + side * n_tests,
        task.tests_at + side * n_tests,
    )


@helper
def _schedule(training: TrainingSet, work: Workspace, top: int, task: _Task) -> int:
    """Put a node on the stack, or leave it a leaf, and return the stack's height."""
    size = work.size[u(task.node)]
    grows = (size >= training.min_samples_split) & ((task.n_tests > 0) | (len(work.tests) == 0))
    for k in range(training.n_classes):
        grows &= work.totals[u(task.node), k] != size
    if not grows:
        _settle(work, task)
        return top
    for i in range(len(task)):
        work.stack[u(top), i] = task[i]
    return top + 1


@helper
def _best_cut(
    training: TrainingSet,
    work: Workspace,
    node: int,
    lists: np.ndarray,
    length: int,
    key: np.uint64,
) -> tuple[int, np.ndarray, int]:
    """Return the best feature tried, or -1, its sorted list, and the entries left of its cut."""
    targets, counts, inverse = training.targets, work.counts, work.inverse
    size, totals = work.size[u(node)], work.totals[u(node)]
    mean = np.int64(np.rint(totals[0] / size)) if training.n_classes == 0 else 0
    draw_features(key, work.pool, work.tried)
    if training.by_ranks:
        sort_by(work.sorter, lists, work.tried)
        lists = view(work.sorter.lists, 0, len(work.tried) * length)
    best, best_feature, best_at, spare = NO_CUT, -1, 0, 0
    for i in range(len(work.tried)):
        f = work.tried[i]
        at = (i if training.by_ranks else int(f)) * length
        x, entries, tied = training.columns[f], view(lists, at, length), work.tied[f]
        if training.n_classes == 0:
            gains = work.gains[u(spare)]
            found = scan_values(entries, x, tied, targets, counts, size, mean, inverse, gains)
        elif tied or training.replace or training.n_classes > 3:
            found = scan_classes(entries, x, targets, counts, size, totals, work.left, inverse)
        elif training.n_classes == 2 or min(totals[0], totals[1], totals[2]) == 0:
            bit = int(totals[1] == 0)
            found = scan_two_classes(entries, bit, totals[u(bit + 1)], inverse)
        else:
            found = scan_three_classes(entries, totals[1], totals[2], inverse)
        if beats(found, best):
            best, best_feature, best_at, spare = found, f, at, 1 - spare
    if training.n_classes == 0 and best_feature >= 0:
        best = locate(work.gains[u(1 - spare)], best)
    # A cut without gain may open the way to one with gain, unless the target is constant.
    if not has_gain(best) and _is_constant(targets, view(lists, 0, length)):
        best_feature = -1
    return best_feature, view(lists, best_at, length), position_of(best) + 1


@helper
def _is_constant(targets: np.ndarray, entries: np.ndarray) -> bool:
    i = 1
    while i < len(entries) and targets[row_of(entries[i])] == targets[row_of(entries[0])]:
        i += 1
    return i == len(entries)


@helper
def _tally(training: TrainingSet, work: Workspace, node: int, entries: np.ndarray) -> None:
    """Make `node` a leaf that holds these entries."""
    totals, size = work.totals[u(node)], 0
    if training.n_classes == 0:
        total = 0
        for i in range(len(entries)):
            row = row_of(entries[i])
            size += work.counts[row]
            total += work.counts[row] * training.targets[row]
        totals[0] = total
    elif training.n_classes in (2, 3) and not training.replace:
        size, ones, twos = len(entries), 0, 0
        for i in range(size):
            ones += entries[i] & 1
            twos += entries[i] >> 1 & 1
        totals[len(totals) - 1] = twos  # with two classes, the next line overwrites this
        totals[0], totals[1] = size - ones - twos, ones
    else:
        for k in range(len(totals)):
            totals[k] = 0
        for i in range(len(entries)):
            row = row_of(entries[i])
            size += work.counts[row]
            totals[u(training.targets[row])] += work.counts[row]
    work.size[u(node)], work.child[u(node)] = size, 0


@helper
def _subtract(work: Workspace, node: int, parent: int, sibling: int) -> None:
    """Make `node` a leaf that holds the rest of its parent's draws."""
    work.size[u(node)], work.child[u(node)] = work.size[u(parent)] - work.size[u(sibling)], 0
    for k in range(work.totals.shape[1]):
        work.totals[u(node), k] = work.totals[u(parent), k] - work.totals[u(sibling), k]


@helper
def _settle(work: Workspace, task: _Task) -> None:
    """Record that a node's test rows end there."""
    for i in range(task.n_tests):
        work.leaf_of[work.tests[u(task.tests_at + i)]] = task.node
