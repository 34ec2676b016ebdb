"""What `evaluate` and `score` return, and how it shows itself."""

import pickle
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from geval._base.findings import Finding, announce, distinct
from geval._base.text import Shown, format_number
from geval._base.time import as_instants, as_time
from geval._core.data import Data
from geval._core.design.future import notes_on_futures
from geval._core.design.splits import describe_scheme
from geval._core.fitting.held_out import HeldOut
from geval._core.fitting.models import read_one_metric
from geval._core.inference import unit_t
from geval._core.inference.calibration import calibration_curve
from geval._core.inference.contributions import Tested
from geval._core.inference.pairing import check_paired
from geval._core.inference.refitting import check_level
from geval._core.inference.results import Comparison, ConfidenceInterval
from geval._core.inference.subgroups import by_label
from geval._core.scoring import AGGREGATES, Scorer
from geval.metrics._metric import Metric
from geval.metrics._named import FOR_CLASSIFICATION
from geval.metrics._weighted import effective_sample_size

_OF_CLASSES = [metric.name for metric in FOR_CLASSIFICATION if metric.response == "predict"]


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Evaluation(Shown):
    """What :func:`evaluate` and :func:`score` return.

    Folds share training rows, so the spread of their scores is no measure of the estimate's
    uncertainty. Use :meth:`interval` for that.

    Attributes
    ----------
    scores : Series
        One value for each metric.
    folds : DataFrame
        One row for each fit: ``repeat, fold, n_train, n_test`` and its scores. A score that is
        undefined on its fold is NaN here. Where groups or times are new, ``test_groups``, or
        ``test_from`` and ``test_to``, say which were tested.
    predictions : DataFrame
        One row for each held-out prediction, with the caller's index: ``repeat, fold``, the
        position ``row``, ``y_true, y_pred``, and ``proba_<class>``, ``decision_<class>`` and
        ``weight`` where used. Then come your own labels: ``group``, or ``group_<column>`` if
        there are several, ``time`` and ``stratum``.
    cv : splitter or None
        The scheme that was used, if any.
    aggregate : dict
        For each metric, "pooled", "mean" or "pairs".
    future : str or None
        The future that the scheme assumes, if it was chosen for you or named with `new`.
    other_futures : dict
        The futures that were not estimated, in words, each with the `new` that would do so.
    reasons : list of str
        Why the scheme was chosen.
    findings : list of Finding
        What may mislead.
    warnings : list of str
        The findings' messages.
    models : list of estimators, or None
        With ``keep_models=True``, the fitted model of each row of `folds`.
    weighting : {"Hájek", "Horvitz-Thompson", None}
        How design weights entered the scores.
    effective_sample_size : float or None
        With weights, the number of equally weighted rows that the tested rows are worth.
    """

    scores: pd.Series
    folds: pd.DataFrame
    predictions: pd.DataFrame
    cv: Any
    aggregate: dict[str, str]
    future: str | None
    reasons: list[str]
    warnings: list[str]
    weighting: str | None
    effective_sample_size: float | None
    other_futures: dict[str, list[Any]] = field(default_factory=dict)
    findings: list[Finding] = field(default_factory=list)
    models: list[Any] | None = None
    _held_out: HeldOut | None = None
    _metrics: dict[str, Metric] = field(default_factory=dict)

    def __getstate__(self) -> dict[str, Any]:
        # A result can be saved even if one of its metrics is a lambda.
        return vars(self) | {"_metrics": {n: m for n, m in self._metrics.items() if _pickles(m)}}

    @property
    def estimate(self) -> float:
        """The score of the first metric."""
        return float(self.scores.iloc[0])

    def interval(self, metric: Any = None, *, level: float = 0.95) -> ConfidenceInterval:
        """Return an interval for the true score, with no further fit.

        Each row's influence on the score is added up within the independent units: rows, groups,
        a survey's sampling units, or blocks of time or of space. The spread of those sums gives
        the standard error. For an unstable learner, such as a deep tree, prefer
        :func:`confidence_interval`, which repeats the splits. With `time`, the interval assumes
        that nothing drifts. A finding reports a trend within the tested time, so test on several
        periods to see one, and use :func:`forecast_error` if there is one.

        Parameters
        ----------
        metric : str, callable or Metric, optional
            The default is the first of `scores`. Any other will do, if the kept predictions are
            what it needs. A function of your own is called up to 255 times for each repeat.
        level : float, default=0.95

        Examples
        --------
        >>> import geval
        >>> result = geval.score([1, 2, 3, 4, 5, 6], [1, 3, 5, 5, 5, 4], groups=list("aabbcc"))
        >>> interval = result.interval("mae")
        >>> round(interval.standard_error, 3), interval.units
        (0.289, '3 groups')
        """
        check_level(level)
        result = unit_t.interval(self._tested(metric), level, self.findings)
        announce(finding for finding in result.findings if finding not in self.findings)
        return result

    def compare(
        self, other: "Evaluation", metric: Any = None, *, level: float = 0.95
    ) -> Comparison:
        """Return this score minus that of another evaluation of the same rows, paired.

        Two fitted classifiers on independent rows get McNemar's exact test for their error rate
        or accuracy. After resampling, the test is of the learners' expected scores, so it also
        allows for the luck of the training set. Without repeats it must assume much such luck;
        :func:`geval.compare` repeats the splits, and has more power for stable learners.

        Parameters
        ----------
        other : Evaluation
        metric, level
            As for :meth:`interval`.

        Examples
        --------
        >>> import geval
        >>> a, b = geval.score([1] * 9, [1] * 8 + [0]), geval.score([1] * 9, [0] * 8 + [1])
        >>> round(a.compare(b).p_value, 4)
        0.0391
        """
        check_level(level)
        if not isinstance(other, Evaluation):
            raise TypeError(
                f"`other` is a {type(other).__name__}. Pass what geval.evaluate or geval.score "
                f"returns; to compare two learners directly, use geval.compare."
            )
        metric = self.scores.index[0] if metric is None else metric
        first, second = self._tested(metric), other._tested(metric)
        check_paired({"self": first, "other": second})
        known = [*self.findings, *other.findings]
        result = unit_t.comparison(first, second, level, known)
        announce(finding for finding in result.findings if finding not in known)
        return result

    def by(self, labels: Any, metric: Any = None, *, level: float = 0.95) -> pd.DataFrame:
        """Return the score of each hospital, period or subgroup, with its interval.

        Inside a single group, the interval is for more rows of that same group. Each interval
        stands alone: of twenty, one is expected to miss. :func:`geval.plots.forest` draws them.

        Parameters
        ----------
        labels : array-like, DataFrame or str
            A label for each row of the data, in one or more columns. Or "groups", "time",
            "strata" or the name of a column of `groups`, for those that were declared.
        metric, level
            As for :meth:`interval`. With weights, each score is the Hájek estimate.

        Returns
        -------
        DataFrame
            For each tested label, in sorted order: its number of rows ``n``, ``estimate``, ``low``
            and ``high``. What its rows are too few for is NaN.

        Examples
        --------
        >>> import geval
        >>> result = geval.score([1, 2, 3, 4, 5, 6], [1, 3, 5, 5, 5, 3], groups=list("aaabbb"))
        >>> result.by("groups", "mae")["estimate"].round(2).to_dict()
        {'a': 1.0, 'b': 1.33}
        """
        check_level(level)
        return by_label(self._tested(metric), labels, level)

    def calibration(
        self, bins: Any = None, *, label: Any = None, level: float = 0.95
    ) -> pd.DataFrame:
        """Return the calibration curve, with a band from the same units as :meth:`interval`.

        The predictions are sorted into bins by their probability of one class. In a calibrated
        model, that class's observed share of each bin equals the mean probability. Each bin's
        interval stands alone: of twenty, one is expected to miss. A bin with too few independent
        units has none. :func:`geval.plots.calibration` draws the curve.

        Parameters
        ----------
        bins : int or array-like, optional
            The number of equally full bins, or their edges from 0 to 1. By default there are 3 to
            10, with at least 50 rows each if possible. Tied probabilities share a bin.
        label : optional
            The class. With two classes, the default is the second in sorted order.
        level : float, default=0.95

        Returns
        -------
        DataFrame
            For each bin: the ``n`` rows that fell into it in any repeat, their mean ``predicted``
            probability, the ``observed`` share, and its ``low`` and ``high``. Weights count.

        Examples
        --------
        >>> import geval
        >>> result = geval.score([0, 0, 0, 1, 0, 1, 1, 1], proba=[0.1] * 4 + [0.9] * 4)
        >>> result.calibration(bins=2).round(2).to_numpy().tolist()
        [[4.0, 0.1, 0.25, 0.05, 0.7], [4.0, 0.9, 0.75, 0.3, 0.95]]
        """
        check_level(level)
        return calibration_curve(self._kept(), bins, label, level)

    def _kept(self) -> HeldOut:
        if self._held_out is None:
            raise ValueError("This Evaluation was saved by an earlier geval. Evaluate once more.")
        return self._held_out

    def _tested(self, metric: Any) -> Tested:
        held_out = self._kept()
        name = self.scores.index[0] if metric is None else metric
        if isinstance(name, Hashable) and name in self._metrics:
            return Tested(held_out, self._metrics[name], self.aggregate[name])
        if isinstance(name, str) and name in self.aggregate:
            raise ValueError(
                f"The function of the metric {name!r} could not be saved with this Evaluation. "
                f"Pass it as `metric`."
            )
        data = Data(None, None, held_out.targets, held_out.index, held_out.structure, [])
        chosen = read_one_metric(name, data, classification=True)
        check_scorable(chosen, held_out)
        scorer = Scorer(held_out)
        aggregate = self.aggregate.get(chosen.name) or scorer.default_aggregate(chosen)
        # Scoring it once raises the errors that `evaluate` would have raised.
        scorer.score(chosen, aggregate, scorer.by_fold(chosen))
        return Tested(held_out, chosen, aggregate)

    def _notes(self) -> list[tuple[str, str]]:
        notes = [
            (str(name), f"{format_number(score)} ({AGGREGATES[self.aggregate[name]]})")
            for name, score in self.scores.items()
        ]
        fits, repeats = len(self.folds), self.folds["repeat"].nunique()
        splits = f"{fits}, in {repeats} repeats" if repeats > 1 else str(fits)
        if self.cv is None:
            notes.append(("Scheme", f"none: a fitted model, on {len(self.predictions):,} rows"))
        else:
            notes += [("Scheme", describe_scheme(self.cv)), ("Splits", splits)]
        if self.effective_sample_size is not None:
            size = format_number(self.effective_sample_size)
            notes.append(("Weights", f"{self.weighting} estimate, effective sample size {size}"))
        notes += notes_on_futures(self.future, self.other_futures)
        notes += [("Why", reason) for reason in self.reasons]
        return notes + [("Warning", warning) for warning in self.warnings]


def _pickles(metric: Metric) -> bool:
    try:
        pickle.dumps(metric)
    except (pickle.PicklingError, AttributeError, TypeError):
        return False
    return True


def check_scorable(metric: Metric, held_out: HeldOut) -> None:
    """Refuse a metric that needs other predictions than those at hand."""
    predicted = held_out.predicted
    needs_probabilities = metric.response == "proba" and metric.form != "ranking"
    if (predicted.probabilities if needs_probabilities else predicted.for_metric(metric)) is None:
        name = "decision" if metric.response == "decision" else "proba"
        way_out = f"Pass `{name}` to geval.score"
        raise ValueError(
            f"The metric {metric.name!r} needs "
            f"{'probabilities' if name == 'proba' else 'decision values'}, and there are none. "
            f"{way_out if held_out.design.cv is None else 'Add it to the `metrics` of evaluate'}, "
            f"or choose another metric."
        )
    scores_classes = metric._builtin in _OF_CLASSES
    if scores_classes and has_fractions(predicted.values):
        raise ValueError(
            f"The metric {metric.name!r} scores classes, but the predictions hold fractions. If "
            f"they are probabilities, pass them to geval.score as `proba`."
        )


def has_fractions(values: np.ndarray) -> bool:
    return values.dtype.kind == "f" and bool((values % 1 > 0).any())


def summarize(
    held_out: HeldOut, metrics: list[Metric], aggregate: str | None, findings: Iterable[Finding]
) -> Evaluation:
    """Score held-out predictions."""
    scorer, design, structure = Scorer(held_out), held_out.design, held_out.structure
    aggregates = {m.name: aggregate or scorer.default_aggregate(m) for m in metrics}
    by_fold = {m.name: scorer.by_fold(m) for m in metrics}
    scores = {m.name: scorer.score(m, aggregates[m.name], by_fold[m.name]) for m in metrics}
    weighting, size = None, None
    if structure.weights is not None:
        weighting = "Hájek" if structure.population_size is None else "Horvitz-Thompson"
        size = effective_sample_size(structure.weights[np.unique(held_out.rows)])
    found = distinct([*findings, *scorer.findings])
    return Evaluation(
        scores=pd.Series(scores, name="score"),
        folds=pd.concat([held_out.folds, pd.DataFrame(by_fold | _label_folds(held_out))], axis=1),
        predictions=_tabulate_predictions(held_out),
        cv=design.cv,
        aggregate=aggregates,
        future=design.description,
        other_futures=design.other_futures,
        reasons=design.reasons,
        findings=found,
        warnings=[finding.message for finding in found],
        weighting=weighting,
        effective_sample_size=size,
        models=held_out.models,
        _held_out=held_out,
        _metrics={metric.name: metric for metric in metrics},
    )


def _tabulate_predictions(held_out: HeldOut) -> pd.DataFrame:
    rows, (values, probabilities, decisions) = held_out.rows, held_out.predicted
    sizes = held_out.folds["n_test"].to_numpy()
    columns = {name: held_out.folds[name].to_numpy().repeat(sizes) for name in ("repeat", "fold")}
    columns["row"] = rows
    for prefix, array in (("y_true", held_out.targets[rows]), ("y_pred", values)):
        if array.ndim == 1:
            columns[prefix] = array
        else:
            outputs = range(array.shape[1]) if held_out.outputs is None else held_out.outputs
            columns |= _named_columns(prefix, outputs, array)
    for prefix, by_class in (("proba", probabilities), ("decision", decisions)):
        if by_class is not None:
            columns |= _named_columns(prefix, held_out.classes, by_class)
    if held_out.structure.weights is not None:
        columns["weight"] = held_out.structure.weights[rows]
    labels = {name: column[rows] for name, column in _labels(held_out).items()}
    return pd.DataFrame(columns | labels, index=held_out.index[rows])


def _labels(held_out: HeldOut) -> dict[str, Any]:
    structure = held_out.structure
    groups = structure.groups.labels if structure.groups else {}
    found = {"group" if len(groups) == 1 else f"group_{name}": groups[name] for name in groups}
    time = None if structure.time is None else structure.time.array
    others = {"time": time, "stratum": structure.strata}
    return found | {name: column for name, column in others.items() if column is not None}


def _label_folds(held_out: HeldOut) -> dict[str, Any]:
    """Name the groups and the times that each fold tests, where the splits keep those apart."""
    structure, future = held_out.structure, held_out.design.future
    found: dict[str, Any] = {}
    if not future.groups and not future.time:
        return found
    tests = [held_out.rows[run] for run in held_out.runs("fold")]
    for name in future.groups:
        assert structure.groups is not None
        key = "test_groups" if len(future.groups) == 1 else f"test_groups_{name}"
        labels, codes = structure.groups.labels[name], structure.groups.codes(name)
        firsts = [test[np.unique(codes[test], return_index=True)[1]] for test in tests]
        found[key] = [tuple(labels[rows].tolist()) for rows in firsts]
    if future.time:
        assert structure.time is not None
        instants = as_instants(as_time(structure.time))
        for key, pick in (("test_from", np.argmin), ("test_to", np.argmax)):
            found[key] = structure.time.array[[test[pick(instants[test])] for test in tests]]
    return found


def _named_columns(prefix: str, names: Any, array: np.ndarray) -> dict[str, np.ndarray]:
    return {f"{prefix}_{name}": column for name, column in zip(names, array.T, strict=True)}
