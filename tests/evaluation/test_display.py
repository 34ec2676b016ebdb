"""How results look in a notebook."""

import re

import numpy as np
from bs4 import BeautifulSoup
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression, Ridge

import geval


def test_every_result_is_a_table_in_a_notebook_and_keeps_labels_as_text():
    rng, label = np.random.default_rng(0), "<b>$1 or $2"
    X, y = rng.normal(size=(60, 2)), rng.normal(size=60)
    model, metric = Ridge(), geval.Metric(lambda a, b: np.mean(abs(a - b)), name=label)
    results = [
        geval.rank({label: model, "other": Ridge(9)}, X, y, cv=3),
        geval.compare(model, Ridge(9), X, y, cv=3, metric=metric),
        geval.confidence_interval(model, X, y, cv=3, metric=metric),
        geval.evaluate(model, X, y, cv=3, metrics=metric),
    ]
    for result in results:
        page = BeautifulSoup(result._repr_html_(), "html.parser")
        assert label in page.text
        assert page.select("table") == page.select("table.mathjax_ignore")
    advice = geval.recommend(X, y, weights=1 + np.arange(60))
    assert "<code>weights</code>" in advice._repr_html_()
    errors = geval.bootstrap_error(model, X, y, n_repeats=5)
    assert f">{errors.out_of_bag:#.3g}</td>" in errors._repr_html_()


def test_what_an_interval_covers_is_said_in_words():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(60, 2)), rng.normal(size=60)
    results = [
        geval.rank({"a": Ridge(), "b": Ridge(9)}, X, y, cv=3),
        *(geval.compare(Ridge(), Ridge(9), X, y, method=m) for m in ("auto", "5x2cv")),
        *(geval.confidence_interval(Ridge(), X, y, method=m) for m in ("auto", "holdout")),
    ]
    assert all("mean squared error" in result.covers for result in results)


def test_no_result_shows_a_bare_name():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(120, 2)), np.where(rng.random(120) < 0.1, "ill", "well")
    model, options = LogisticRegression(), {"groups": np.arange(120) % 12, "random_state": 0}
    results = [
        geval.evaluate(model, X, y, **options),
        geval.confidence_interval(model, X, y, repeats=1, **options),
        geval.confidence_interval(model, X, y, method="corrected_t", **options),
        geval.compare(model, DummyClassifier(), X, y, repeats=1, **options),
        geval.rank({"a": model, "b": DummyClassifier()}, X, y, repeats=1, **options),
        geval.bootstrap_error(model, X, y, n_repeats=5, **options),
    ]
    for result in results:
        shown = " ".join(repr(result).split())
        assert "error rate" in shown.lower()
        assert re.search(r"Fits: \d|\d fits", shown)
        for name in ("error_rate", "unit_t", "corrected_t", "short_guideline", "clustered_data"):
            assert name not in shown
    recall = geval.evaluate(model, X, y, metrics="recall", positive="ill")
    assert recall.positive == recall.interval().positive == "ill"
    assert "'ill'" in repr(recall)
