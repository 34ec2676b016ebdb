"""The skewed population, and the two sampling designs."""

import numpy as np
import pandas as pd
import pytest

from geval import simulate

UNITS = pd.DataFrame({"size": [1.0, 2, 3, 4], "kind": list("aaab")})


def test_the_population_follows_its_formula():
    units = simulate.skewed_population(200_000, random_state=0)
    assert units[["x1", "x2"]].mean().tolist() == pytest.approx([1, 1], abs=0.03)
    assert units[["x1", "x2"]].var().tolist() == pytest.approx([10, 10], abs=0.7)
    for noise in units["y"] - 5 - units["x1"] - units["x2"], units["size"] - units["y"]:
        assert (noise.mean(), noise.std()) == pytest.approx((0, 1), abs=0.01)
    assert units["size"].min() > 0


def test_draws_are_one_by_one_in_proportion_to_size():
    rng = np.random.default_rng(0)
    samples = [simulate.sample_by_size(UNITS, 2, random_state=rng) for _ in range(1000)]
    first = UNITS["size"].to_numpy() / 10
    second = first * (np.sum(first / (1 - first)) - first / (1 - first))
    drawn = np.bincount(np.concatenate([sample.index for sample in samples])) / 1000
    assert drawn == pytest.approx(first + second, abs=0.05)
    assert all(sample.index.is_unique for sample in samples)
    assert (samples[0]["weight"] * samples[0]["size"]).tolist() == pytest.approx([5, 5])


def test_strata_get_their_counts_and_weights():
    counts = {"a": 2, "b": 1}
    samples = [
        simulate.sample_by_stratum(UNITS, counts, stratum="kind", random_state=s) for s in range(20)
    ]
    assert all(sample["weight"].tolist() == [1.5, 1.5, 1] for sample in samples)
    assert {tuple(sorted(sample.index)) for sample in samples} == {(0, 1, 3), (0, 2, 3), (1, 2, 3)}


@pytest.mark.parametrize(
    ("n", "size", "message"),
    [
        (3, "size", "probability of 1.20. Draw at most 2"),
        (1, "sise", "Did you mean 'size'"),
        (1, [1, 0, 1, 1], "`size` is 0 in row 1"),
        (1, [1, 1], "`size` has 2 rows"),
    ],
)
def test_bad_sizes(n, size, message):
    with pytest.raises(ValueError, match=message):
        simulate.sample_by_size(UNITS, n, size=size)


@pytest.mark.parametrize(
    ("counts", "message"),
    [({"a": 1}, "count for each"), ({"a": 1, "b": 2}, "at most 1"), ({"a": 0, "b": 1}, "least 1")],
)
def test_bad_counts(counts, message):
    with pytest.raises(ValueError, match=message):
        simulate.sample_by_stratum(UNITS, counts, stratum="kind")
