"""Put a question to the core: score the candidates, rank them, and look closer at the best."""

import sys
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from geval._base.checks import check_jobs
from geval._base.findings import EvaluationWarning, Finding, distinct
from geval._base.horizon import as_horizon
from geval._base.text import format_number, list_some
from geval._base.time import as_time
from geval._core.entry.forecast_error import forecast_error
from geval._core.entry.rank import rank
from geval._core.entry.score import score
from geval._core.evaluation import Evaluation
from geval._core.fitting.engine import RARE_CLASS_WARNING
from geval._tools.report.models import reference_models
from geval._tools.report.plan import Scheme, plan_schemes
from geval._tools.report.predictions import read_predictions
from geval._tools.report.question import Question, note
from geval._tools.report.target import BASELINE
from geval._tools.tables.messages import option, quote
from geval.metrics import Metric

_REFERENCE_WORDS = {"linear": "the linear model", "boosting": "gradient boosting"}


@dataclass(frozen=True, kw_only=True)
class Analysis:
    """The report's data. What could not be computed is None, and `lacking` says why."""

    question: Question
    metric: Metric
    seed: int
    schemes: dict[str, Scheme]
    #: The key of the scheme that fits the declared future.
    main: str
    #: Each candidate's name, as it reads inside a sentence.
    words: dict[str, str]
    estimates: pd.DataFrame
    #: The best candidate but for the baseline, under each scheme.
    winners: dict[str, str]
    evaluations: dict[str, Evaluation]
    ranking: Any
    interval: Any
    by_group: pd.DataFrame | None
    calibration: pd.DataFrame | None
    #: The first and the last time that was tested, and the length of all the data.
    last_period: pd.Index | None
    time_span: Any
    forecast: Any
    lacking: dict[str, str]
    findings: list[Finding]

    @property
    def best(self) -> str:
        return self.winners[self.main]

    @property
    def suspicions(self) -> list[str]:
        return [v.suspicion for v in self.question.verdicts.values() if v.suspicion]

    @property
    def greater_is_better(self) -> bool:
        return bool(self.metric.greater_is_better)

    @property
    def beats_baseline(self) -> bool:
        best, baseline = self.estimates.loc[[self.best, BASELINE], self.main]
        return bool(best > baseline if self.greater_is_better else best < baseline)


def analyse(question: Question, *, progress: bool, n_jobs: int | None, seed: int) -> Analysis:
    check_jobs(n_jobs)
    # One thread, because boosting's threads stall each other on small tables and busy machines.
    with threadpool_limits(1), warnings.catch_warnings(record=True, action="always") as caught:
        warnings.filterwarnings("ignore", category=EvaluationWarning)  # the results list these
        warnings.filterwarnings("ignore", RARE_CLASS_WARNING)
        analysis = _analyse(question, progress, {"n_jobs": n_jobs, "random_state": seed})
    said = [
        str(w.message).partition("\n")[0] for w in caught if issubclass(w.category, UserWarning)
    ]
    of_models = [note("model_warning", " ".join(text.split())) for text in said]
    found = distinct([*_verdicts(analysis), *analysis.findings, *of_models])
    return replace(analysis, findings=[_in_our_terms(finding) for finding in found])


def _analyse(question: Question, progress: bool, options: dict[str, Any]) -> Analysis:
    schemes, metric = plan_schemes(question, options["random_state"]), question.metric
    main = "structured" if "structured" in schemes else next(iter(schemes))
    scheme, candidates = schemes[main], _candidates(question)
    chosen = scheme.plan.data.read_metric(metric)
    is_own = question.models or question.predictions
    words = {name: quote(name) if is_own else _REFERENCE_WORDS.get(name, "") for name in candidates}
    words[BASELINE] = "the constant baseline"
    forecasts = scheme.design.future.time and not question.predictions
    steps, n_steps = count(1), len(schemes) * len(candidates) + forecasts

    def announce(step: str, name: str) -> None:
        if progress:
            text = f"[{next(steps)}/{n_steps}] {step}: {words[name].removeprefix('the ')}"
            print(text, file=sys.stderr, flush=True)

    results: dict[str, dict[str, Evaluation]] = {key: {} for key in schemes}
    for key, each in schemes.items():
        for name, candidate in candidates.items():
            announce(each.name, name)
            # A baseline's fits are over before a worker could start.
            own = options | ({"n_jobs": None} if name == BASELINE else {})
            results[key][name] = _evaluate(question, each, candidate, words[name], own)
    estimates = pd.DataFrame(results).map(lambda result: result.estimate)
    learners = estimates.drop(BASELINE)
    winners = (learners.idxmax() if chosen.greater_is_better else learners.idxmin()).to_dict()
    best, lacking = results[main][winners[main]], {}

    def attempt(part: str, compute: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        try:
            return compute(*arguments, **keywords)
        except ValueError as error:  # the core says why there is no honest answer
            lacking[part] = " ".join(str(error).split())
            return None

    interval = attempt("interval", best.interval, metric)
    ranking = attempt("ranking", rank, results[main], metric=metric)
    by_group = attempt("by_group", best.by, "groups") if "groups" in question.declared else None
    calibration = last_period = time_span = forecast = None
    if "brier" in best.scores:
        label = getattr(scheme.plan.data.target, "event", None)
        if label is None:  # the page names the class, and for two classes either shows the same
            label = question.y.mode().iloc[0] if question.y.nunique() > 2 else question.y.max()
        calibration = attempt("calibration", best.calibration, label=label)
    if forecasts:
        announce("Forecast", winners[main])
        times = as_time(scheme.structure["time"])
        last_period = times[best.predictions["row"]].sort_values()[[0, -1]]
        time_span = times.max() - times.min()
        length = last_period[1] - times[times < last_period[0]].max()
        if "horizon" in scheme.settings:
            length += as_horizon(scheme.settings["horizon"])
        arguments = {
            "at": [last_period[1] + length],
            "metric": metric,
            **scheme.structure,
            **options,
        }
        model = candidates[winners[main]]
        forecast = attempt("forecast", forecast_error, model, question.X, question.y, **arguments)
    # Ordinary CV is there for contrast, so its own risks do not matter.
    used = [s for key, s in schemes.items() if s.first_repeat and key in (main, "without_time")]
    sources = [
        question,
        *(s.design for s in used),
        *results[main].values(),
        interval,
        ranking,
        forecast,
    ]
    return Analysis(
        question=question,
        metric=chosen,
        seed=options["random_state"],
        schemes=schemes,
        main=main,
        words=words,
        estimates=estimates,
        winners=winners,
        evaluations=results[main],
        ranking=ranking,
        interval=interval,
        by_group=by_group,
        calibration=calibration,
        last_period=last_period,
        time_span=time_span,
        forecast=forecast,
        lacking=lacking,
        findings=[finding for source in sources if source for finding in source.findings],
    )


def _candidates(question: Question) -> dict[str, Any]:
    if question.predictions:
        return read_predictions(question)
    sep = question.settings.get("sep")
    ours = reference_models(question.X, task=question.task, hierarchical=bool(sep), sep=sep or ".")
    return {BASELINE: ours[BASELINE], **(question.models or ours)}


def _evaluate(
    question: Question, scheme: Scheme, candidate: Any, words: str, options: dict[str, Any]
) -> Evaluation:
    # The Brier score makes the evaluation keep the probabilities, for the calibration curve.
    has_proba = (
        "proba" in candidate if question.predictions else hasattr(candidate, "predict_proba")
    )
    is_calibrated = has_proba and "sep" not in question.settings and question.metric != "brier"
    arguments = {"metrics": [question.metric] + ["brier"] * is_calibrated, **scheme.structure}
    try:
        if question.predictions:
            result = score(question.y, **candidate, **arguments)
        else:
            plan = replace(scheme.plan, keywords={"n_jobs": options["n_jobs"]})
            chosen = plan.data.read_metrics(arguments["metrics"])
            (result,) = plan.evaluate({"model": candidate}, chosen).values()
    except Exception as error:  # a user's model may raise anything
        reason = " ".join(f"{type(error).__name__}: {error}".removeprefix("ValueError: ").split())
        hint = ""
        if question.models:
            hint = (
                f" It gets the columns {list_some(question.features, 20)}, with any text and gaps. "
                f"To change them, pass {option('include')} or {option('exclude')}."
            )
        raise ValueError(f"Cannot score {words} ({scheme.name}). {reason}{hint}") from error
    if not np.isfinite(result.estimate):
        raise ValueError(f"The scores are too large to compute. Rescale {quote(question.target)}.")
    return result


def _verdicts(analysis: Analysis) -> Iterator[Finding]:
    """Yield what only the report can find, as it has several models and several schemes."""
    best, scores = analysis.best, analysis.estimates[analysis.main].map(format_number)
    if (other := analysis.winners.get("ordinary", best)) != best:
        text = (
            f"Ordinary CV would pick {analysis.words[other]}. For "
            f"{analysis.schemes[analysis.main].future}, it scores {scores[other]}, and "
            f"{analysis.words[best]} scores {scores[best]}."
        )
        yield note("schemes_disagree", text, ordinary=other, structured=best)
    if not analysis.beats_baseline:
        text = f"No model does better than a constant, which scores {scores[BASELINE]}."
        yield note("no_better_than_constant", text)


def _in_our_terms(finding: Finding) -> Finding:
    """Give the command's flags too, where the core advises a keyword."""
    if finding.code != "future_not_estimated":
        return finding
    future, new = finding.facts["future"], finding.facts["new"]
    text = (
        f"The error for {future} was not estimated, and it can be far larger. If that is what the "
        f"model will meet, pass {option('new', new)}."
    )
    return replace(finding, message=text)
