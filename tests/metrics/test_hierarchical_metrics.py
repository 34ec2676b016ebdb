from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.dummy import DummyClassifier
from sklearn.metrics import accuracy_score, balanced_accuracy_score, make_scorer
from sklearn.model_selection import cross_val_score

from geval import EvaluationWarning
from geval.metrics import (
    h_loss,
    hierarchical_fscore,
    hierarchical_precision,
    hierarchical_recall,
    shortest_path_loss,
)
from geval.metrics._hierarchical import METRICS as NAMED_METRICS

TRUE = ["a.b.c", "a.b.c", "a.b.c", "a.e.f", "g.h", "g.i"]
PREDICTED = ["a.b.c", "a.b.d", "a.e.f", "g.h", "g.h", "g"]
BY_HAND = {
    "h_precision_micro": 9 / 14,
    "h_precision_macro": 0.7,
    "h_recall_micro": 9 / 16,
    "h_recall_macro": 13 / 24,
    "h_f1_micro": 0.6,
    "h_f1_macro": 91 / 149,
    "shortest_path": 1.0703125,
    "h_loss": 0.3828125,
}
FUNCTIONS = [
    hierarchical_precision,
    hierarchical_recall,
    hierarchical_fscore,
    shortest_path_loss,
    h_loss,
]


def scores(y_true, y_pred, **options):
    return {metric.name: metric.func(y_true, y_pred, **options) for metric in NAMED_METRICS}


def columns(paths):
    return pd.Series(paths).str.split(".", expand=True)


def numbers(paths):
    return columns(paths).map(ord, na_action="ignore")


def slow_scores(y_true, y_pred):
    """The definitions, on sets of nodes."""

    def nodes(label):
        parts = label.split(".")
        return {tuple(parts[: depth + 1]) for depth in range(len(parts))}

    rows = [(nodes(t), nodes(p)) for t, p in zip(y_true, y_pred, strict=True)]

    def micro(rows, side):
        return sum(len(t & p) for t, p in rows) / sum(len(row[side]) for row in rows)

    def macro(rows, side):
        classes = {frozenset(row[side]) for row in rows}
        return np.mean([micro([r for r in rows if r[side] == c], side) for c in classes])

    result = {
        "shortest_path": np.mean([sum(0.75 ** len(node) for node in t ^ p) for t, p in rows]),
        "h_loss": np.mean([0.75 ** min(map(len, t ^ p)) if t != p else 0 for t, p in rows]),
    }
    for average in (micro, macro):
        recall, precision = average(rows, 0), average(rows, 1)
        result[f"h_recall_{average.__name__}"] = recall
        result[f"h_precision_{average.__name__}"] = precision
        result[f"h_f1_{average.__name__}"] = 2 / (1 / recall + 1 / precision) if recall else 0
    return result


@pytest.mark.parametrize(
    "form",
    [
        list,
        np.array,
        pd.Series,
        pd.Categorical,
        pd.DataFrame,
        columns,
        numbers,
        lambda paths: columns(paths).fillna("").to_numpy(dtype=str),
        lambda paths: columns(paths).astype("category"),
        lambda paths: numbers(paths).astype("Int64"),
        lambda paths: [path.split(".") for path in paths],
        lambda paths: pd.Series([tuple(path.split(".")) for path in paths]),
    ],
)
def test_the_worked_example_in_every_form(form):
    assert scores(form(TRUE), form(PREDICTED)) == pytest.approx(BY_HAND)


def test_the_options_on_the_worked_example():
    assert shortest_path_loss(TRUE, PREDICTED, decay=1) == 2
    assert h_loss(TRUE, PREDICTED, free_early_stop=True) == 0.2890625
    assert hierarchical_fscore(TRUE, PREDICTED, beta=2) == pytest.approx(5 * 9 / (4 * 16 + 14))


def test_the_worked_example_by_class():
    recall = hierarchical_recall(TRUE, PREDICTED, average=None)
    assert recall.to_dict() == {"a.b.c": 2 / 3, "a.e.f": 0, "g.h": 1, "g.i": 0.5}
    precision = hierarchical_precision(TRUE, PREDICTED, average=None)
    assert precision.to_dict() == {"a.b.c": 1, "a.b.d": 2 / 3, "a.e.f": 1 / 3, "g": 1, "g.h": 0.5}


def test_the_two_arguments_may_differ_in_form():
    assert scores(columns(TRUE), PREDICTED) == pytest.approx(BY_HAND)
    assert h_loss([[1, 2.0], [3, np.nan]], ["1.2", "3"]) == 0


@pytest.mark.parametrize("sep", ["/", " > ", "|", "::", "\\"])
def test_any_separator(sep):
    true, predicted = ([path.replace(".", sep) for path in paths] for paths in (TRUE, PREDICTED))
    assert scores(true, predicted, sep=sep) == pytest.approx(BY_HAND)
    with pytest.warns(EvaluationWarning) as caught:
        h_loss(true, predicted)
    finding = caught[0].message.finding
    assert (finding.code, finding.facts["sep"].strip()) == ("other_separator", sep.strip())


def test_a_node_is_its_whole_path():
    assert hierarchical_fscore(["car.other"], ["boat.other"]) == 0
    assert hierarchical_fscore(["car"], ["cart"]) == 0
    assert hierarchical_fscore([["St. Louis", "north"]], [["St. Paul", "north"]]) == 0


def test_macro_recall_averages_over_classes():
    assert hierarchical_recall(["a.x"] * 3 + ["b.y"], ["a.x"] * 4, average="macro") == 0.5


def test_going_too_deep_is_not_an_early_stop():
    assert h_loss(["a"], ["a.b"], free_early_stop=True) == 0.75**2


def test_flat_classes_give_the_usual_metrics():
    true, predicted = np.random.default_rng(0).integers(4, size=(2, 60))
    assert hierarchical_fscore(true, predicted) == pytest.approx(accuracy_score(true, predicted))
    macro = hierarchical_recall(true, predicted, average="macro")
    assert macro == pytest.approx(balanced_accuracy_score(true, predicted))


def test_wide_tables_do_not_overflow():
    table = np.tile(np.arange(15), (20, 1)).T
    table = np.vstack([table, [[1] + [0] * 19]])
    assert hierarchical_precision(table[[0, 15] * 8], table[[0] * 16]) == 0.5
    assert hierarchical_recall(table, table[[0] * 16]) == 1 / 16


paths = st.lists(st.sampled_from("ab"), min_size=1, max_size=4).map(".".join)


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.lists(st.tuples(paths, paths, st.integers(0, 3)), min_size=1, max_size=12))
def test_weights_act_as_copies_in_the_definitions(rows):
    true, predicted, weights = map(np.array, zip(*rows, strict=True))
    weights[0] += 1
    expected = slow_scores(true.repeat(weights), predicted.repeat(weights))
    assert scores(true, predicted, sample_weight=weights) == pytest.approx(expected)


def test_named_metrics_declare_their_direction_and_rows():
    for metric in NAMED_METRICS:
        assert (metric(TRUE, TRUE) > metric(TRUE, PREDICTED)) == metric.greater_is_better
        if metric.form == "mean":
            assert metric.row_losses(TRUE, PREDICTED).mean() == BY_HAND[metric.name]


@pytest.mark.parametrize("metric", FUNCTIONS)
def test_make_scorer(metric):
    y = np.array(["a/x", "a/x", "a/y", "b"] * 2)
    split = [(np.arange(4), np.arange(4, 8))]
    scorer = make_scorer(metric, sep="/")
    [score] = cross_val_score(DummyClassifier(), np.zeros((8, 1)), y, cv=split, scoring=scorer)
    assert score == metric(y[4:], ["a/x"] * 4, sep="/")


@pytest.mark.parametrize(
    ("y_pred", "message"),
    [
        (["a", ""], "`y_pred` is empty or missing in row 1"),
        (["a", " "], "`y_pred` is empty or missing in row 1"),
        (["a", None], "`y_pred` is empty or missing in row 1"),
        (["a", np.nan], "`y_pred` is empty or missing in row 1"),
        (pd.Series(["a", pd.NA], index=[7, 9]), r"row 1 \(index 9\)"),
        ([["a", "b"], [None, None]], "`y_pred`.*row 1.*top-level class"),
        (["a", "a..c"], r"`y_pred`.*level 2 in row 1: 'a\.\.c'"),
        (["a.", "a"], "`y_pred`.*level 2 in row 0"),
        (["a", ".b"], "`y_pred`.*level 1 in row 1"),
        ([["a", "b", "c"], ["a", None, "c"]], "`y_pred`.*level 2 in row 1"),
        (["a"], "`y_pred` has 1 rows, but `y_true` has 2"),
        ([], "`y_pred` has no rows"),
        ([1.1, 1.2], "read them as text"),
        (["a", ["a", "b"]], "`y_pred`.*Use one form"),
        ([["a", "b"], "a"], "`y_pred`.*Use one form"),
        (np.zeros((2, 2, 2)), r"shape \(2, 2, 2\)"),
        (pd.Series(["a", "b"], index=[1, 0]), r"y_pred\.loc\[y_true\.index\]"),
    ],
)
def test_bad_labels(y_pred, message):
    with pytest.raises(ValueError, match=message):
        h_loss(pd.Series(["a", "b"]), y_pred)


@pytest.mark.parametrize(
    ("metric", "message"),
    [
        (partial(hierarchical_recall, average="marco"), "Did you mean 'macro'"),
        (partial(hierarchical_fscore, beta=0), "beta=0"),
        (partial(h_loss, decay=-1), "decay=-1"),
        (partial(shortest_path_loss, decay=np.nan), "decay=nan"),
        (partial(h_loss, sep=""), "sep=''"),
        (partial(h_loss, sample_weight=[1, -1]), "`sample_weight` is -1.0 in row 1"),
        (partial(h_loss, sample_weight=[0, 0]), "`sample_weight`.*a positive weight"),
        (partial(h_loss, sample_weight=[1]), "`sample_weight` has 1 rows"),
    ],
)
def test_bad_options(metric, message):
    with pytest.raises(ValueError, match=message):
        metric(["a", "b"], ["a", "b"])
