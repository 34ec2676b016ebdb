"""The manual's examples run as copied, and the README's figures are those of the studies."""

import re
from pathlib import Path

import pytest

from geval import studies

ROOT = Path(__file__).parents[1]
README = (ROOT / "README.md").read_text(encoding="utf-8")


def test_the_first_example_prints_its_stated_output(capsys):
    code, shown = re.search(r"```python\n(.*?)```\s+```text\n(.*?)```", README, re.DOTALL).groups()
    exec(code, {})
    assert capsys.readouterr().out == shown


@pytest.mark.parametrize(
    ("page", "printed"),
    [("index", "95% interval"), ("report", "hospital"), ("findings", "few_units")],
)
def test_a_pages_example_runs_in_an_empty_namespace(page, printed, capsys, monkeypatch, tmp_path):
    text = (ROOT / f"book/{page}.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    exec(re.search(r"```python\n(.*?)```", text, re.DOTALL)[1], {})
    assert printed in capsys.readouterr().out


def biases_of_cv(study, truth="truth", where="repetition >= 0"):
    results = studies.load(study).query(f"method in ['cv', {truth!r}] and {where}")
    return studies.summarize(results)["relative_bias"]


def test_the_headline_findings_are_the_worst_settings():
    tests = studies.load("fold_dependence").query("method == 'naive_t_repeated'")
    equal = tests.query("signal_a == signal_b").groupby(["signal_a", "cluster_size", "learner"])
    in_clumps = biases_of_cv("spatial", where="sampling == 'clustered'")
    for finding in [
        f"{-biases_of_cv('clustered').min():.0%} below the error in new clusters",
        f"{-biases_of_cv('drift', 'truth_0.80').min():.0%} below the error on the very next rows",
        f"{-in_clumps.min():.0%} below the error on the whole map",
        f"{1 + biases_of_cv('sampling').max():.1f} times the error in the population",
        f"equally good learners, {equal['value'].mean().max():.0%} of the time",
    ]:
        assert finding in README


def test_the_stated_limits_of_the_intervals_are_all_that_fall_below_ninety_per_cent():
    ends = studies.load("intervals").query("method.str.contains('_low|_high')")
    is_low = ends["method"].str.endswith("_low")
    ends["misses"] = (ends["value"] > 0).where(is_low, ends["value"] < 0)
    ends["method"] = ends["method"].str.split("_").str[0]
    case = ["kind", "n", "n_units", "task", "learner", "metric", "method"]
    coverage = 1 - 2 * ends.groupby(case)["misses"].mean()  # an interval has two rows
    assert f"can fall to {coverage.min():.0%}" in README
    poor = coverage[coverage < 0.9].reset_index()
    assert ((poor["task"] == "heavy_tails") | (poor["n_units"] <= 10)).all()
