"""How results look in a notebook."""

import numpy as np
from bs4 import BeautifulSoup
from sklearn.linear_model import Ridge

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
    advice = geval.recommend(np.repeat(X, 2, axis=0), np.repeat(y, 2))
    assert "<code>groups</code>" in advice._repr_html_()
    assert "out_of_bag</th>" in geval.bootstrap_error(model, X, y, n_repeats=5)._repr_html_()


def test_what_an_interval_covers_is_said_in_words():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(60, 2)), rng.normal(size=60)
    results = [
        geval.rank({"a": Ridge(), "b": Ridge(9)}, X, y, cv=3),
        *(geval.compare(Ridge(), Ridge(9), X, y, method=m) for m in ("auto", "5x2cv")),
        *(geval.confidence_interval(Ridge(), X, y, method=m) for m in ("auto", "holdout")),
    ]
    assert all("mean squared error" in result.covers for result in results)
