"""The sorted lists of a node's rows, and how they pass to its children, without branches.

A node has one list per feature, end to end, so that a single loop moves them all. Each *entry*
holds a row's number and, in its two lowest bits, its class if there are at most three.

These loops write every entry and then advance only past those they keep, and the scans read whole
lanes. So they go up to `SLACK` places beyond their lists, and the caller leaves room for that.
"""

import numpy as np

from geval.learners._tree_compile import helper, u
from geval.learners._tree_lanes import WIDTH

CLASS_BITS = 2
SLACK = WIDTH


@helper
def row_of(entry: int) -> np.uint64:
    """Return the row that an entry stands for."""
    return u(entry) >> u(CLASS_BITS)


@helper
def partition(
    lists: np.ndarray,
    few: np.ndarray,
    flags: np.ndarray,
    inside: np.ndarray,
    outside: np.ndarray,
    both: bool,
) -> None:
    """Copy the entries that are among `few` to `inside` and the others to `outside`, in order.

    Without `both`, `inside` is left alone. `flags` has a byte per entry, all 0 between calls.
    """
    count = 0
    for j in range(len(few)):
        flags[few[j]] = 1
    if both:
        for i in range(len(lists)):
            entry = lists[i]
            inside[u(count)] = outside[u(i - count)] = entry
            count += flags[entry]
    else:
        for i in range(len(lists)):
            entry = lists[i]
            outside[u(count)] = entry
            count += flags[entry] ^ 1
    for j in range(len(few)):
        flags[few[j]] = 0


@helper
def route(rows: np.ndarray, x: np.ndarray, threshold: float, target: np.ndarray) -> int:
    """Copy test rows to the left or the right end of `target`, and return the number left."""
    left, right = 0, len(rows) - 1
    for i in range(len(rows)):
        row = rows[i]
        goes_left = int(x[row] <= threshold)
        target[u(left)] = target[u(right)] = row
        left += goes_left
        right -= 1 - goes_left
    return left
