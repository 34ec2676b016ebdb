"""The best cut of a node along one feature.

Each scan walks the node's entries in the feature's order. Let d be the sum, over the draws left
of a cut, of the target less the node's mean. The drop in squared error is proportional to
d² / (n_left · n_right), and the drop in Gini impurity to the same, summed over class indicators.
Targets and means are integers, so d does not depend on the order of the rows. For classes, d is
multiplied by the node's size to make it one.

A scan returns a *score*: the gain's bits, with the lowest replaced by the cut's position. One
integer maximum then finds the best cut without a branch, and of equal gains the first.
"""

from typing import Any

import numpy as np

from geval.learners._tree_compile import allocator, helper, u
from geval.learners._tree_lanes import (
    WIDTH,
    count_from,
    cumsum,
    float_bits,
    largest,
    last,
    load,
    load_bit,
    maximum,
)
from geval.learners._tree_lists import row_of

POSITION_BITS = 26
MAX_ROWS = (1 << POSITION_BITS) - 1
NO_CUT = -1 << 62


@allocator
def reciprocals(n_draws: int) -> np.ndarray:
    """Return a table proportional to 1 / k at index k, and again backwards at index -WIDTH - k.

    It ends in zeros, so the lanes that overshoot a node have no gain.
    """
    # An irrational factor keeps equal gains away from the round numbers at which scores step.
    table = np.zeros(2 * (n_draws + WIDTH))
    for k in range(1, n_draws + 1):
        table[k] = table[-WIDTH - k] = np.pi / k
    return table


@helper
def score(gain: float, position: int) -> int:
    """Pack a gain and the position of the last row on the left."""
    return (float_bits(gain) | MAX_ROWS) - position


@helper
def position_of(packed: int) -> int:
    """Return the position of the last row on the left."""
    return MAX_ROWS - (packed & MAX_ROWS)


@helper
def has_gain(packed: int) -> bool:
    """Tell whether the cut lowers the impurity at all."""
    return packed > MAX_ROWS


@helper
def beats(packed: int, best: int) -> bool:
    """Tell whether a later feature wins. It must gain about 2e-8 more, far above rounding noise."""
    return (packed >> POSITION_BITS) > (best >> POSITION_BITS) + 1


@helper
def scan_values(
    entries: np.ndarray,
    x: np.ndarray,
    tied: bool,
    targets: np.ndarray,
    counts: np.ndarray,
    size: int,
    mean: int,
    inverse: np.ndarray,
    gains: np.ndarray,
) -> int:
    """Scan for regression. The score has position 0, and `locate` finds the true one in `gains`.

    Packing a score at every cut is slow, and only the winning feature needs a position.
    """
    best, d, n_left = -1.0, 0, 0
    for i in range(len(entries) - 1):
        row = row_of(entries[i])
        count = counts[row]
        n_left += count
        d += count * (targets[row] - mean)
        if tied and x[row] == x[row_of(entries[u(i + 1)])]:
            gains[i] = -1.0
            continue
        gain = gains[i] = float(d) * float(d) * (inverse[u(n_left)] * inverse[u(size - n_left)])
        best = best if best > gain else gain
    return NO_CUT if best < 0 else score(best, 0)


@helper
def locate(gains: np.ndarray, packed: int) -> int:
    """Complete a score from `scan_values` with the first position that has its gain."""
    position = 0
    while score(gains[u(position)], 0) != packed:
        position += 1
    return packed - position


@helper
def scan_classes(
    entries: np.ndarray,
    x: np.ndarray,
    codes: np.ndarray,
    counts: np.ndarray,
    size: int,
    totals: np.ndarray,
    left: np.ndarray,
    inverse: np.ndarray,
) -> int:
    """Scan for any number of classes, with ties and repeated draws. `left` is scratch space."""
    best, n_left = NO_CUT, 0
    for k in range(len(left)):
        left[k] = 0
    for i in range(len(entries) - 1):
        row = row_of(entries[i])
        n_left += counts[row]
        left[u(codes[row])] += counts[row]
        if x[row] == x[row_of(entries[u(i + 1)])]:
            continue
        squares = 0.0
        for k in range(len(left)):
            d = float(left[k] * size - totals[k] * n_left)
            squares += d * d
        gain = squares * (inverse[u(n_left)] * inverse[u(size - n_left)])
        best = max(best, score(gain, i))
    return best


@helper
def scan_two_classes(entries: np.ndarray, bit: int, ones: int, inverse: np.ndarray) -> int:
    """Do as `scan_classes` for two classes that `bit` tells apart, with no ties or repeats."""
    best, size, carry = count_from(NO_CUT), len(entries), 0.0
    for i in range(0, size - 1, WIDTH):
        steps = cumsum(load_bit(entries, i, bit) * size - ones)
        d = steps + carry
        carry += last(steps)
        best = maximum(best, score(d * d * _weights(inverse, i, size) * 2, count_from(i)))
    return largest(best)


@helper
def scan_three_classes(entries: np.ndarray, ones: int, twos: int, inverse: np.ndarray) -> int:
    """Do as `scan_classes` for three classes, with no ties or repeats."""
    best, size, carry_a, carry_b = count_from(NO_CUT), len(entries), 0.0, 0.0
    for i in range(0, size - 1, WIDTH):
        steps_a = cumsum(load_bit(entries, i, 0) * size - ones)
        steps_b = cumsum(load_bit(entries, i, 1) * size - twos)
        a, b = steps_a + carry_a, steps_b + carry_b
        carry_a += last(steps_a)
        carry_b += last(steps_b)
        squares = (a + b) * (a + b) + a * a + b * b
        best = maximum(best, score(squares * _weights(inverse, i, size), count_from(i)))
    return largest(best)


@helper
def _weights(inverse: np.ndarray, position: int, size: int) -> Any:
    """Return lanes of 1 / (n_left · n_right), for the cuts from `position` on."""
    n_left = position + 1
    return load(inverse, n_left) * load(inverse, len(inverse) - WIDTH - (size - n_left))


@helper
def midpoint(low: float, high: float) -> float:
    """Return a threshold t with low <= t < high, even for huge or adjacent floats."""
    middle = low / 2 + high / 2
    return middle if low <= middle < high else low
