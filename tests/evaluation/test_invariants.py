"""What must change no estimate, and what no model may gain from, at every entry function."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.compose import TransformedTargetRegressor
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import VotingRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from spies import Memorizer

import geval

pytestmark = pytest.mark.filterwarnings("ignore::geval.EvaluationWarning")
few = settings(max_examples=3)
SEEDS, MODEL, RIVAL = st.integers(0, 999), LogisticRegression(tol=1e-10), DummyClassifier()
N = 120
FOLD = np.arange(N) // 10 % 3


def draw(seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame({"x": rng.normal(size=N), "site": np.arange(N) // 10, "fold": FOLD})
    return table.assign(
        y=np.where(table["x"] + rng.normal(size=N) > 0, "ill", "well"),
        weight=rng.uniform(1, 4, N),
        time=rng.permutation(N),
    ).set_axis([f"row {number}" for number in range(N)])


def ends(result):
    return [result.low, result.high]


def numbers(entry, table, positive="ill"):
    """Call an entry function on splits that depend only on the table's own columns."""
    X, y = table[["x"]], table["y"]
    about = {"groups": table["site"], "weights": table["weight"], "positive": positive}
    cv = [((table["fold"] != k).to_numpy(), (table["fold"] == k).to_numpy()) for k in range(3)]
    fitted = about | {"cv": cv, "weighted_fit": True}
    names = ["average_precision", "roc_auc", "roc_auc_within_groups", "f1", "calibration_slope"]
    match entry:
        case "evaluate":
            return geval.evaluate(MODEL, X, y, metrics=names, **fitted).scores.tolist()
        case "confidence_interval":
            return ends(geval.confidence_interval(MODEL, X, y, metric="recall", **fitted))
        case "compare":
            return ends(geval.compare(MODEL, RIVAL, X, y, metric="roc_auc", **fitted))
        case "rank":
            ranking = geval.rank({"a": MODEL, "b": RIVAL}, X, y, metric="brier", **fitted)
            return ranking.table["estimate"].tolist()
        case "score":
            return ends(geval.score(y, decision=table["x"], metrics=names[:4], **about).interval())
        case "fit":
            return [abs(geval.fit(MODEL, X, y, **fitted).coef_.item())]
        case "forecast_error":
            options = {"time": table["time"], "at": [N], "periods": 6, "metric": "brier"}
            forecast = geval.forecast_error(MODEL, X, y, weighted_fit=True, **options, **about)
            return forecast.table.iloc[0].tolist()
        case "bootstrap_error":
            return [
                geval.bootstrap_error(MODEL, X, y, n_repeats=2, metric="brier", **about).apparent
            ]


ENTRIES = ["evaluate", "confidence_interval", "compare", "rank", "score", "fit"]
ENTRIES += ["forecast_error", "bootstrap_error"]
CHANGES = {
    "renamed groups": lambda t: (t.assign(site=t["site"].map(lambda s: f"R{11 - s}")), "ill"),
    "renamed classes": lambda t: (t.replace({"y": {"ill": "z", "well": "a"}}), "z"),
    "reordered rows": lambda t: (t.sample(frac=1, random_state=0), "ill"),
    "rescaled weights": lambda t: (t.assign(weight=10_000 * t["weight"]), "ill"),
}


@pytest.mark.parametrize("entry", ENTRIES)
@few
@given(SEEDS)
def test_no_relabelling_changes_an_estimate(entry, seed):
    table = draw(seed)
    expected = numbers(entry, table)
    for name, change in CHANGES.items():
        assert numbers(entry, *change(table)) == pytest.approx(expected, rel=1e-5), name


@given(st.permutations(range(12)))
def test_the_names_of_groups_change_no_default_split(names):
    table = draw(0)

    def splits(sites):
        advice = geval.recommend(table[["x"]], table["y"], groups=sites, random_state=0)
        return [next(advice.cv.split(table, table["y"], advice.groups))[1].tolist()]

    assert splits([f"R{names[site]}" for site in table["site"]]) == splits(table["site"])


def search(model):
    name = next(name for name in model.get_params() if name.endswith("shift"))
    return GridSearchCV(model, {name: [0]}, cv=2, scoring="neg_max_error", error_score="raise")


WRAPPERS = [
    search,
    lambda model: make_pipeline(FunctionTransformer(), model),
    lambda model: VotingRegressor([("only", model)]),
    lambda model: TransformedTargetRegressor(model),
]


def wrapped(model, wrappers):
    for number in wrappers:
        model = WRAPPERS[number](model)
    return model


def leaky(kind, seed):
    """Return data in which the first feature gives the target away to a model that has seen it."""
    rng = np.random.default_rng(seed)
    key = np.arange(48) // 2
    y = rng.normal(size=24)[key]
    if kind == "copy":
        return np.column_stack([rng.normal(size=24)[key], 0 * y]), y, {}
    X = np.column_stack([key, y, rng.normal(size=48)])
    return X, y, {"groups" if kind == "group" else "time": key}


@pytest.mark.parametrize("kind", ["group", "copy", "time"])
@settings(max_examples=12)
@given(SEEDS, st.lists(st.integers(0, 3), max_size=3))
def test_a_memorizer_gains_nothing_at_any_depth(kind, seed, wrappers):
    X, y, structure = leaky(kind, seed)
    model = wrapped(Memorizer(later=kind == "time", strict=True), wrappers)
    result = geval.evaluate(model, X, y, repeats=1, random_state=seed, **structure)
    assert (result.predictions["y_pred"] == 0).all()
    geval.fit(model, X, y, random_state=seed, **structure)


@pytest.mark.parametrize("kind", ["group", "copy", "time"])
def test_the_memorizer_does_gain_from_shuffled_folds(kind):
    X, y, structure = leaky(kind, 0)
    model, cv = Memorizer(later=kind == "time"), KFold(10, shuffle=True, random_state=0)
    assert geval.evaluate(model, X, y, cv=cv, **structure).estimate < np.mean(y**2) / 3
    with pytest.raises(RuntimeError, match="leaked"):
        search(clone(model).set_params(strict=True)).set_params(cv=cv).fit(X, y)


@pytest.mark.parametrize("kind", ["group", "copy", "time"])
def test_no_entry_function_lets_a_memorizer_gain(kind):
    X, y, options = leaky(kind, 1)
    model = search(Memorizer(later=kind == "time", strict=True))
    twin = search(Memorizer(later=kind == "time", strict=True)).set_params(
        param_grid={"shift": [1]}
    )
    options |= {"random_state": 0}
    tested = y[-6:] if kind == "time" else y
    found = geval.confidence_interval(model, X, y, repeats=1, **options)
    assert found.estimate == pytest.approx(np.mean(tested**2))
    difference = geval.compare(model, twin, X, y, repeats=1, **options).difference
    assert difference == pytest.approx(np.mean(tested**2 - (tested - 1) ** 2))
    ranking = geval.rank({"a": model, "b": twin}, X, y, repeats=1, **options)
    assert ranking.table.loc["a", "estimate"] == pytest.approx(found.estimate)
    plain = Memorizer(later=kind == "time")
    if kind == "time":
        history = geval.forecast_error(plain, X, y, at=[24], periods=6, **options).history
        assert history["error"].iloc[-1] == pytest.approx(np.mean(y[-8:] ** 2))
    else:
        errors = geval.bootstrap_error(plain, X, y, n_repeats=40, **options)
        assert errors.out_of_bag == pytest.approx(np.mean(y**2))
        published = geval.confidence_interval(plain, X, y, method="wald", **options)
        assert published.estimate == pytest.approx(np.mean(y**2))
