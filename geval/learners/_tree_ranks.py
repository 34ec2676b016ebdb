"""Sort a node's rows by the features that it tries, without comparing anything.

Passing every feature's sorted list to a node's children is wasteful when they try only a few of
many features. Then a node keeps one list, and sorts it from ranks: each row sets the bit at its
rank, and its place in the sorted list is the number of bits set before its own.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.core import types
from numba.core.typing import signature

from geval.learners._tree_compile import allocator, helper, intrinsic, u, view
from geval.learners._tree_lists import SLACK, row_of


class Sorter(NamedTuple):
    """The ranks, and the memory in which `sort_by` works."""

    ranks: np.ndarray  # (features, rows)
    bits: np.ndarray  # per feature tried, words with a bit for each rank; all 0 between calls
    before: np.ndarray  # per word of `bits`: how many are set in earlier words
    lists: np.ndarray  # the result: one sorted list per feature tried, end to end


def ranks_pay(n_rows: int, n_features: int, max_features: int) -> bool:
    """Tell whether sorting from ranks is the faster way. Both ways grow the same trees."""
    # Sorting a list costs about four times as much as passing it on, and more as `bits` grows.
    return max_features * (4 + n_rows / 1500) < n_features


@allocator
def new_sorter(order: np.ndarray, n_tried: int) -> Sorter:
    """Rank the rows, which `order` holds sorted by each feature. With `n_tried` 0, do nothing."""
    p, n = order.shape
    ranks = np.empty((p if n_tried else 0, n), np.uint32)
    for f in range(len(ranks)):
        for rank in range(n):
            ranks[f, order[f, rank]] = rank
    n_words = n_tried * -(-n // 64)
    lists = np.zeros(n_tried * n + SLACK, np.uint32)
    return Sorter(ranks, np.zeros(n_words, np.uint64), np.empty(n_words, np.uint32), lists)


@helper
def sort_by(sorter: Sorter, entries: np.ndarray, tried: np.ndarray) -> None:
    """Fill ``sorter.lists`` with the entries, sorted by each of the features `tried` in turn."""
    width = (sorter.ranks.shape[1] + 63) >> 6
    for i in range(len(tried)):
        ranks, bits = sorter.ranks[tried[i]], view(sorter.bits, i * width, width)
        for j in range(len(entries)):
            word, bit = _word_and_bit(ranks[row_of(entries[j])])
            bits[word] |= bit
    # Counting on through all features puts each list right after the one before.
    total = u(0)
    for k in range(len(sorter.bits)):
        sorter.before[k] = total
        total += _count_ones(sorter.bits[k])
    for i in range(len(tried)):
        ranks, bits = sorter.ranks[tried[i]], view(sorter.bits, i * width, width)
        before = view(sorter.before, i * width, width)
        for j in range(len(entries)):
            entry = entries[j]
            word, bit = _word_and_bit(ranks[row_of(entry)])
            sorter.lists[u(before[word]) + _count_ones(bits[word] & (bit - u(1)))] = entry
    for k in range(len(sorter.bits)):
        sorter.bits[k] = 0


@helper
def _word_and_bit(rank: int) -> tuple[np.uint64, np.uint64]:
    return u(rank) >> u(6), u(1) << (u(rank) & u(63))


@intrinsic
def _count_ones(typing_context: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return signature(types.uint64, types.uint64), generate
