import numpy as np
import pandas as pd
import pytest
import sklearn
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, cross_validate

from geval import GroupedKFold


def folds_of(cv, groups, y=None):
    return [test for _, test in cv.split(np.zeros(len(groups)), y, groups)]


def assert_whole_groups_tested_once(cv, groups, y=None):
    splits = list(cv.split(groups, y, groups))
    for train, test in splits:
        assert len(test)
        assert sorted([*train, *test]) == list(range(len(groups)))
        assert not set(groups[train]) & set(groups[test])
    tested = np.concatenate([test for _, test in splits])
    assert (np.bincount(tested) == getattr(cv, "n_repeats", 1)).all()


@given(
    sizes=st.lists(st.integers(1, 12), min_size=2, max_size=25),
    stratify=st.booleans(),
    data=st.data(),
)
def test_groups_stay_whole_and_no_fold_is_empty(sizes, stratify, data):
    rng = np.random.default_rng(len(sizes))
    groups = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    n_splits = data.draw(st.integers(2, len(sizes)))
    cv = GroupedKFold(n_splits, n_repeats=2, stratify=stratify, random_state=0)
    assert_whole_groups_tested_once(cv, groups, rng.integers(3, size=len(groups)))


@pytest.mark.filterwarnings("ignore:The groups parameter is ignored")
def test_the_invariant_catches_a_splitter_that_leaks():
    with pytest.raises(AssertionError):
        assert_whole_groups_tested_once(KFold(2), np.arange(8) % 4)


def test_as_many_stratified_folds_as_groups_hold_one_group_each():
    groups, y = np.array([0, 0, 1, 2, 2, 2, 2, 3, 3]), [1, 1, 2, 2, 2, 2, 1, 2, 2]
    for seed in range(10):
        folds = folds_of(GroupedKFold(4, stratify=True, random_state=seed), groups, y)
        assert sorted(np.unique(groups[fold]).tolist() for fold in folds) == [[0], [1], [2], [3]]


def test_stratified_folds_get_both_classes_with_any_seed():
    groups, y = np.repeat([0, 1, 2, 3], 2), np.repeat([0, 0, 1, 1], 2)
    for seed in range(30):
        for fold in folds_of(GroupedKFold(2, stratify=True, random_state=seed), groups, y):
            assert set(y[fold]) == {0, 1}


def test_folds_are_balanced_by_rows_and_repeats_still_differ():
    groups = np.repeat([0, 1, 2, 3], [5, 5, 1, 1])
    for seed in range(20):
        folds = folds_of(GroupedKFold(2, n_repeats=2, random_state=seed), groups)
        assert [len(fold) for fold in folds] == [6] * 4
        assert len({tuple(fold) for fold in folds}) == 4


def test_unequal_groups_are_balanced_as_well_as_by_scikit_learn_and_yet_shuffled():
    groups = np.repeat(np.arange(30), np.arange(1, 31) ** 2 // 10 + 1)
    folds = folds_of(GroupedKFold(5, n_repeats=4, random_state=0), groups)
    theirs = [len(fold) for fold in folds_of(GroupKFold(5), groups)]
    assert np.ptp([len(fold) for fold in folds]) <= max(np.ptp(theirs), 2)
    assert len({tuple(fold) for fold in folds}) == 20


def test_a_rare_class_is_spread_over_the_folds():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(40), 10)
    y = (groups < 5) & (rng.random(400) < 0.4)
    folds = folds_of(GroupedKFold(5, n_repeats=3, stratify=True, random_state=0), groups, y)
    assert all(y[fold].any() for fold in folds)


@pytest.mark.parametrize("missing", [pd.NA, None, np.nan])
@pytest.mark.parametrize("container", [list, pd.Series, lambda v: np.array(v, dtype=object)])
def test_a_missing_group_is_named(missing, container):
    with pytest.raises(ValueError, match="`groups` is missing in row 2"):
        folds_of(GroupedKFold(2), container(["a", "b", missing, "c"]))


def test_labels_of_mixed_types_stay_apart():
    assert len(folds_of(GroupedKFold(4), [7, "7", "007", ("a", 1)])) == 4


@pytest.mark.parametrize(
    ("cv", "groups", "y", "message"),
    [
        (GroupedKFold(5), [0, 1, 2], None, "has 3. Use n_splits=3"),
        (GroupedKFold(2), [0, 0, 0], None, "n_splits=2.*`groups` has 1"),
        (GroupedKFold(2), None, None, "Pass `groups=`"),
        (GroupedKFold(2), [0, 1], None, "`groups` has 2 rows, but `X` has 3"),
        (GroupedKFold(2, stratify=True), [0, 1, 2], None, "Pass `y`"),
        (GroupedKFold(2, stratify=True), [0, 1, 2], [0.5, 1.5, 2.0], "`y` is continuous"),
    ],
)
def test_bad_input(cv, groups, y, message):
    with pytest.raises(ValueError, match=message):
        list(cv.split(np.zeros(3), y, groups))


@pytest.mark.parametrize("routing", [False, True])
def test_it_works_in_scikit_learn(routing):
    rng = np.random.default_rng(0)
    X, y, groups = rng.normal(size=(30, 2)), rng.normal(size=30), np.arange(30) % 6
    cv = GroupedKFold(3, n_repeats=2, random_state=0)
    with sklearn.config_context(enable_metadata_routing=routing):
        passed = {"params": {"groups": groups}} if routing else {"groups": groups}
        run = cross_validate(Ridge(), X, y, cv=cv, return_indices=True, **passed)
        search = GridSearchCV(Ridge(), {"alpha": [1.0]}, cv=cv).fit(X, y, groups=groups)
    np.testing.assert_array_equal(run["indices"]["test"], folds_of(cv, groups))
    assert search.best_score_ == pytest.approx(run["test_score"].mean())
