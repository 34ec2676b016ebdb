"""Coverage and width of intervals, errors of comparisons, and rankings, under every structure.

The data are those of `simulate.related_rows`. The learners are "linear", which is stable, a fully
grown "tree", which is not, and "fixed", a given model whose predictions go to `geval.score`.

======================== ===========================================================================
Method                   Value
======================== ===========================================================================
auto_low, auto_high,     The 95% interval of `confidence_interval`, and its estimate, each minus the
auto_estimate            true score of the model fitted to all rows. It covers if low <= 0 <= high.
interval_low, ...        The same for `interval()`, after `evaluate` or `score`. It is left out
                         where `evaluate` makes the splits of "auto", and so gives its interval.
false_positive           1 if `compare` has p < 0.05 for one learner on two equally useful sets of
                         features.
power                    1 if it has p < 0.05 for a real difference. The linear and the fixed model
                         lose their weakest feature, and the tree is compared with the linear model.
best_kept                1 if the candidate with the best true score `could_be_best`.
winner, corrected        The estimate of the best of four equally good fixed models, and `rank`'s
                         corrected one, each minus that model's true score.
seed_range               On one in 20 of the data sets, the range of the width of "auto" over five
                         seeds, as a share of its median.
few_units, heavy_tails,  1, on just those data sets where "auto", or the fixed model's interval,
error_trend              has this finding.
======================== ===========================================================================

`confidence_interval`, `compare` and `rank` would each make the same evaluations, and the study
makes them once. The Brier score gets only intervals, and only hospitals get the AUC within groups.
"""

import warnings
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from geval._base.checks import as_seed
from geval._base.findings import EvaluationWarning
from geval._core.entry.rank import rank
from geval._core.entry.score import score
from geval._core.evaluation import Evaluation
from geval._core.inference.results import Ranking
from geval._core.plan import Plan
from geval.metrics import NAMED
from geval.simulate import RELATED_THRESHOLDS, SLOPES, RelatedRows, related_rows
from geval.studies._study import Row, Setting, Study

#: The features of each candidate. All but "weaker" are equally useful.
COLUMNS = {"a": (0, 1, 2), "b": (3, 4, 5), "c": (0, 4, 5), "d": (3, 1, 2), "weaker": (0, 1)}
CANDIDATES = {"linear": ("a", "b", "weaker"), "tree": ("a", "b")}
FINDINGS = ("few_units", "heavy_tails", "error_trend")
LEVEL, SEEDS, SHARE_WITH_MORE_SEEDS = 0.95, 5, 0.05


def replicate(setting: Setting, rng: np.random.Generator) -> Iterator[Row]:
    data = related_rows(**setting, random_state=rng)
    metrics = ["error_rate", "roc_auc", "brier"] if data.task in RELATED_THRESHOLDS else ["mse"]
    metrics += ["roc_auc_within_groups"] * (setting["kind"] == "hospitals")
    with warnings.catch_warnings(action="ignore", category=EvaluationWarning):
        rows = [
            *_learners(data, metrics, rng, by_period=setting["kind"] == "periods"),
            *_fixed_models(data, metrics),
        ]
    yield from rows


def _learners(
    data: RelatedRows, metrics: list[str], rng: np.random.Generator, *, by_period: bool
) -> Iterator[Row]:
    from geval.studies._small_estimators import SmallClassifier, SmallRegressor

    kind = SmallClassifier if data.task in RELATED_THRESHOLDS else SmallRegressor
    models = {
        (learner, name): kind(learner, COLUMNS[name]).fit(data.X, data.y)
        for learner, names in CANDIDATES.items()
        for name in names
    }
    firsts = {(learner, "a"): models[learner, "a"] for learner in CANDIDATES}

    def plan(seed: int, repeats: str | None = "auto") -> Plan:
        keywords = {"random_state": seed, "repeats": repeats, **data.structure}
        return Plan.make(firsts, data.X, data.y, keywords)

    repeated, once = plan(seed := as_seed(rng)), plan(seed, None)
    chosen = repeated.data.read_metrics(metrics)
    results = repeated.evaluate(models, chosen)
    is_repeated = repr(once.design.cv) != repr(repeated.design.cv)
    plain = once.evaluate(firsts, chosen) if is_repeated else None
    n_reruns = SEEDS - 1 if rng.random() < SHARE_WITH_MORE_SEEDS else 0
    reruns = [plan(as_seed(rng)).evaluate(firsts, chosen) for _ in range(n_reruns)]
    for learner, names in CANDIDATES.items():
        a, b = (learner, "a"), (learner, "b")
        for metric in metrics:
            # The future is the next period, so both rows of a pair come from that one.
            is_within = by_period and metric == "roc_auc"
            truth = _truth(data, models[a], "roc_auc_within_groups" if is_within else metric)
            yield from _interval_rows(learner, "auto", results[a], metric, truth, FINDINGS)
            if plain:
                yield from _interval_rows(learner, "interval", plain[a], metric, truth)
            if metric == "brier":
                continue
            rival = results["linear", "weaker" if learner == "linear" else "a"]
            yield from _comparison_rows(learner, metric, results[a], results[b], rival)
            if reruns:
                found = [each[a].interval(metric) for each in (results, *reruns)]
                widths = [one.high - one.low for one in found]
                yield _row(learner, "seed_range", metric, np.ptp(widths) / np.median(widths))
        truths = {name: data.true_error(models[learner, name]) for name in names}
        ranking = rank({name: results[learner, name] for name in names})
        yield _row(learner, "best_kept", ranking.metric, _keeps_the_best(ranking, truths))


def _fixed_models(data: RelatedRows, metrics: list[str]) -> Iterator[Row]:
    from geval.studies._small_estimators import FixedModel

    threshold = RELATED_THRESHOLDS.get(data.task)
    structure = {k: v for k, v in data.structure.items() if k != "prediction_points"}
    models, results = {}, {}
    for name, columns in COLUMNS.items():
        slopes = SLOPES * np.isin(np.arange(len(SLOPES)), columns)
        model = models[name] = FixedModel(slopes, threshold)
        proba = None if threshold is None else model.predict_proba(data.X)
        predicted = model.predict(data.X)
        results[name] = score(data.y, predicted, proba=proba, metrics=metrics, **structure)
    weaker = results.pop("weaker")
    for metric in metrics:
        truth = _truth(data, models["a"], metric)
        yield from _interval_rows("fixed", "interval", results["a"], metric, truth, FINDINGS)
        if metric == "brier":
            continue
        yield from _comparison_rows("fixed", metric, results["a"], results["b"], weaker)
        truths = {name: _truth(data, models[name], metric) for name in results}
        found = rank(results, metric=metric)
        yield _row("fixed", "best_kept", metric, _keeps_the_best(found, truths))
        if metric == metrics[0]:
            truth = truths[found.best]
            yield _row("fixed", "winner", metric, found.table["estimate"].iloc[0] - truth)
            yield _row("fixed", "corrected", metric, found.corrected - truth)


def _truth(data: RelatedRows, model: Any, metric: str) -> float:
    if metric.startswith("roc_auc"):
        return data.true_auc(model, within_groups=metric != "roc_auc")
    return data.true_brier(model) if metric == "brier" else data.true_error(model)


def _keeps_the_best(ranking: Ranking, truths: Mapping[str, float]) -> bool:
    best = min(truths, key=lambda name: NAMED[ranking.metric].sign() * truths[name])
    return bool(ranking.table["could_be_best"][best])


def _interval_rows(
    learner: str,
    method: str,
    result: Evaluation,
    metric: str,
    truth: float,
    findings: tuple[str, ...] = (),
) -> Iterator[Row]:
    found = result.interval(metric, level=LEVEL)
    for end in ("estimate", "low", "high"):
        yield _row(learner, f"{method}_{end}", metric, getattr(found, end) - truth)
    yield from (Row(learner, f.code, metric, 1) for f in found.findings if f.code in findings)


def _comparison_rows(
    learner: str, metric: str, own: Evaluation, twin: Evaluation, rival: Evaluation
) -> Iterator[Row]:
    for method, other in (("false_positive", twin), ("power", rival)):
        yield _row(learner, method, metric, own.compare(other, metric).p_value < 1 - LEVEL)


def _row(learner: str, method: str, metric: str, value: float) -> Row:
    """Keep two digits of a distance from the truth, which keep its sign and halve the table."""
    return Row(learner, method, metric, float(f"{float(value):.2g}"))


def _settings(tasks: list[str], *layouts: tuple[str, int, int]) -> list[Setting]:
    return [
        {"kind": kind, "n": n, "n_units": n_units, "task": task}
        for kind, n, n_units in layouts
        for task in tasks
    ]


STUDY = Study(
    name="intervals",
    description="Intervals, comparisons and rankings under every structure",
    settings=[
        *_settings(
            ["regression", "classification"],
            ("rows", 80, 80),
            ("rows", 400, 400),
            ("clusters", 200, 5),
            ("clusters", 200, 10),
            ("clusters", 400, 40),
            ("unequal_clusters", 400, 10),
            ("unequal_clusters", 400, 40),
            ("crossed", 400, 20),
            ("weights", 400, 400),
            ("survey", 400, 20),
            ("series", 1200, 600),
            ("series", 1200, 80),
            ("periods", 1000, 10),
            ("periods", 1200, 12),
            ("space", 400, 20),
            ("clumps", 400, 20),
            ("map", 400, 20),
        ),
        *_settings(["classification"], ("hospitals", 500, 5), ("hospitals", 1000, 20)),
        *_settings(["heavy_tails", "rare_class"], ("rows", 200, 200)),
    ],
    replicate=replicate,
    repetitions=500,
    quick_where={"kind": ["rows", "survey"]},
    quick_repetitions=10,
)
