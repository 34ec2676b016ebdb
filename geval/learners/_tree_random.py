"""Random numbers that are a hash of where they are used.

A tree's key depends on the seed and the tree's number, and a node's on its parent's and its side.
So no number depends on the order in which trees or nodes are grown, or on whether others are.
"""

import numpy as np

from geval.learners._tree_compile import helper, u

# A node's key gives its children's keys at counters 0 and 1, and its features from here on.
_FEATURES = 2


@helper
def derive(key: np.uint64, counter: int) -> np.uint64:
    """Return output number `counter` of the SplitMix64 generator that starts at `key`."""
    z = u(key) + u(counter + 1) * u(0x9E3779B97F4A7C15)
    z = (z ^ (z >> u(30))) * u(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> u(27))) * u(0x94D049BB133111EB)
    return z ^ (z >> u(31))


@helper
def below(key: np.uint64, counter: int, bound: int) -> np.uint64:
    """Return a uniform integer below `bound`, which is at most 2**26."""
    return ((derive(key, counter) >> u(26)) * u(bound)) >> u(38)


@helper
def tree_keys(seed: np.uint64, tree: int) -> tuple[np.uint64, np.uint64]:
    """Return the key that draws a tree's rows, and the key of its root."""
    key = derive(derive(seed, 0), tree)
    return derive(key, 0), derive(key, 1)


@helper
def draw_rows(key: np.uint64, n_draws: int, replace: bool, counts: np.ndarray) -> None:
    """Fill `counts` with how often each row is drawn."""
    n = len(counts)
    for row in range(n):
        counts[row] = 0 if replace else 1
    if replace:
        for i in range(n_draws):
            counts[below(key, i, n)] += 1
    else:
        # Floyd's algorithm picks the rows to leave out, which are usually fewer.
        for last in range(n_draws, n):
            row = below(key, last, last + 1)
            counts[u(last)] = counts[row]
            counts[row] = 0


@helper
def draw_features(key: np.uint64, pool: np.ndarray, tried: np.ndarray) -> None:
    """Fill `tried` with distinct features in random order. `pool` is 0, 1, ... before and after."""
    for i in range(len(tried)):
        j = u(i) + below(key, _FEATURES + i, len(pool) - i)
        tried[i] = pool[j]
        pool[j] = pool[i]
    # Only the homes of the features picked were overwritten.
    for i in range(len(tried)):
        pool[tried[i]] = tried[i]
