import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import config_context
from sklearn.dummy import DummyClassifier
from sklearn.model_selection import cross_val_score

from geval import ClasswiseKFold

Y = list("aaaaaaabbbc")


def held_out(cv, y):
    return [test.tolist() for _, test in cv.split(np.zeros((len(y), 1)), y)]


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.integers(0, 6), max_size=40), st.integers(2, 5))
def test_each_class_is_dealt_from_the_first_fold(classes, k):
    y = np.array(classes + [0] * k)
    splits = list(ClasswiseKFold(k, random_state=0).split(y, y))
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(len(y)))
    for fold, (train, test) in enumerate(splits):
        assert sorted([*train, *test]) == list(range(len(y)))
        for label in set(y):
            assert sum(y[test] == label) == len(range(fold, sum(y == label), k))


def test_repeats_differ_and_a_seed_replays():
    cv = ClasswiseKFold(3, n_repeats=2, random_state=0)
    folds = held_out(cv, Y)
    assert len(folds) == cv.get_n_splits() == 6
    assert folds[:3] != folds[3:]
    assert folds == held_out(cv, Y)


def test_columns_of_levels_split_like_paths():
    paths = pd.Series(["a.x", "b.x", "a.y", "c"] * 3 + ["a.x"])
    cv = ClasswiseKFold(3, random_state=0)
    assert held_out(cv, paths.str.split(".", expand=True)) == held_out(cv, paths)


@pytest.mark.parametrize("routing", [False, True])
def test_in_scikit_learn(routing):
    with config_context(enable_metadata_routing=routing):
        scores = cross_val_score(DummyClassifier(), np.zeros((11, 1)), Y, cv=ClasswiseKFold(3))
    assert scores == pytest.approx([3 / 5, 2 / 3, 2 / 3])


@pytest.mark.parametrize(
    ("y", "message"),
    [
        (None, "`y` is None"),
        (list("aabb"), "n_splits=3.*`y`.*Use n_splits=2"),
        ([0.1, 0.2, 0.3, 0.4], "Use coarser classes"),
        (["a", "a", "a", None], "`y` is missing in row 3"),
    ],
)
def test_bad_classes(y, message):
    with pytest.raises(ValueError, match=message):
        list(ClasswiseKFold(3).split(np.zeros(4), y))


def test_one_fold_is_refused():
    with pytest.raises(ValueError, match="n_splits=1"):
        ClasswiseKFold(1)
