"""Put a question to the core: score the candidates, give the answer, and look closer at it."""

import sys
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

import pandas as pd
from threadpoolctl import threadpool_limits

from geval._base.checks import check_jobs
from geval._base.findings import EvaluationWarning, Finding, distinct, superseding
from geval._base.horizon import as_horizon
from geval._base.text import format_number
from geval._base.time import as_time
from geval._core.entry.forecast_error import forecast_error
from geval._core.entry.rank import rank
from geval._core.evaluation import Evaluation
from geval._core.fitting.engine import RARE_CLASS_WARNING
from geval._tools.report.answer import Answer, best_model, give_answer
from geval._tools.report.candidates import Candidates, evaluate_all, gather, has_proba
from geval._tools.report.plan import Scheme, plan_schemes
from geval._tools.report.predictions import describe_invalid
from geval._tools.report.question import Question, note
from geval._tools.report.target import BASELINE
from geval._tools.tables.messages import quote, with_flags


@dataclass(frozen=True, kw_only=True)
class Analysis:
    """The report's data. What could not be computed is None, and `lacking` says why."""

    question: Question
    candidates: Candidates
    seed: int
    schemes: dict[str, Scheme]
    #: The key of the scheme that fits the declared future.
    main: str
    answer: Answer
    estimates: pd.DataFrame
    evaluations: dict[str, Evaluation]
    ranking: Any
    by_group: pd.DataFrame | None
    calibration: pd.DataFrame | None
    #: The first and the last time that was tested, and the length of all the data.
    last_period: pd.Index | None
    time_span: Any
    forecast: Any
    lacking: dict[str, str]
    findings: list[Finding]

    @property
    def suspicions(self) -> list[str]:
        return [use.suspicion for use in self.question.uses.values() if use.suspicion]

    @property
    def notes(self) -> list[str]:
        """How the file and its columns of predictions were read."""
        notes = list(self.question.notes)
        for name, given in self.candidates.given.items():
            if given.label is not None:
                what = (
                    "the probability of" if given.keyword == "proba" else "a score that rises for"
                )
                notes.append(f"{quote(name)} was taken for {what} {quote(given.label)}.")
            for cell, label in given.spellings.items():
                if str(cell) != str(label):
                    notes.append(f"In {quote(name)}, {quote(cell)} is the class {quote(label)}.")
                    break
        return notes


def analyse(question: Question, *, progress: bool, n_jobs: int | None, seed: int) -> Analysis:
    check_jobs(n_jobs)
    # One thread, because boosting's threads stall each other on small tables and busy machines.
    with threadpool_limits(1), warnings.catch_warnings(record=True, action="always") as caught:
        warnings.filterwarnings("ignore", category=EvaluationWarning)  # the results list these
        warnings.filterwarnings("ignore", RARE_CLASS_WARNING)
        analysis = _analyse(question, progress, n_jobs, seed)
    said = [
        str(w.message).partition("\n")[0] for w in caught if issubclass(w.category, UserWarning)
    ]
    of_models = [note("model_warning", " ".join(text.split())) for text in said]
    found = distinct([*_own_findings(analysis), *analysis.findings, *of_models])
    return replace(analysis, findings=[replace(f, message=with_flags(f.message)) for f in found])


def _analyse(question: Question, progress: bool, n_jobs: int | None, seed: int) -> Analysis:
    candidates, schemes = gather(question), plan_schemes(question, seed)
    main = "structured" if "structured" in schemes else next(iter(schemes))
    scheme, lacking = schemes[main], {}
    steps, n_steps = count(1), len(schemes) * len(candidates.by_name) + scheme.new.time

    def announce(step: str, name: str) -> None:
        if progress:
            text = (
                f"[{next(steps)}/{n_steps}] {step}: {candidates.words[name].removeprefix('the ')}"
            )
            print(text, file=sys.stderr, flush=True)

    def attempt(part: str, compute: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        try:
            return compute(*arguments, **keywords)
        except ValueError as error:  # the core says why there is no honest answer
            lacking[part] = with_flags(" ".join(str(error).split()))
            return None

    candidates, results = evaluate_all(question, candidates, schemes, announce, n_jobs)
    estimates = pd.DataFrame(results).map(lambda result: result.estimate)
    evaluations, model = results[main], best_model(estimates[main], candidates.metric)
    best = evaluations[model]
    interval = attempt("interval", best.interval)
    # A score that rests on too few units for an interval cannot win a comparison either.
    ranking = interval and attempt("ranking", rank, evaluations)
    by_group = attempt("by_group", best.by, "groups") if "groups" in question.declared else None
    calibration = last_period = time_span = forecast = None
    if has_proba(candidates.by_name[model]) and "sep" not in question.settings:
        calibration = attempt("calibration", best.calibration, label=_class_to_calibrate(question))
    if scheme.new.time:
        announce("Forecast", model)
        times = as_time(scheme.structure["time"])
        last_period = times[best.predictions["row"]].sort_values()[[0, -1]]
        time_span = times.max() - times.min()
        length = last_period[1] - times[times < last_period[0]].max()
        if "horizon" in scheme.settings:
            length += as_horizon(scheme.settings["horizon"])
        forecast = attempt(
            "forecast",
            forecast_error,
            *(candidates.by_name[model], question.X, question.y),
            at=[last_period[1] + length],
            metric=candidates.metric.name,
            n_jobs=n_jobs,
            random_state=seed,
            **scheme.structure,
        )
    # Ordinary CV is there for contrast, so its own risks do not matter.
    third = results.get("without_time", {}).get(model)
    found = known = distinct(f for each in evaluations.values() for f in each.findings)
    for result in filter(None, (third, forecast, ranking, interval)):
        found = superseding(found, (f for f in result.findings if f not in known))
    return Analysis(
        question=question,
        candidates=candidates,
        seed=seed,
        schemes=schemes | {main: replace(scheme, future=str(best.future))},
        main=main,
        answer=give_answer(model, evaluations, estimates, interval, ranking),
        estimates=estimates,
        evaluations=evaluations,
        ranking=ranking,
        by_group=by_group,
        calibration=calibration,
        last_period=last_period,
        time_span=time_span,
        forecast=forecast,
        lacking=lacking,
        findings=[*question.findings, *found],
    )


def _class_to_calibrate(question: Question) -> Any:
    """The page names the class. Of two, both show the same, but the rarer fills the plot."""
    if (event := getattr(question.checked_target, "event", None)) is not None:
        return event
    sizes = question.y.value_counts()
    return sizes.index[0 if len(sizes) > 2 else -1]


def _own_findings(analysis: Analysis) -> Iterator[Finding]:
    """Yield what only the report can find, as it has several models and several schemes."""
    answer, estimates, words = analysis.answer, analysis.estimates, analysis.candidates.words
    for name, given in analysis.candidates.given.items():
        if given.n_invalid:
            facts = {"column": name, "n_blank": given.n_blank, "others": given.strangers}
            yield note("counted_as_mistakes", describe_invalid(name, given), **facts)
    if answer.verdict == "none_beats_constant":
        text = "Do not report a winner. These data do not show that any model is of use."
        if answer.could_be_best != [BASELINE]:
            text += " They do not show the opposite either, so more data may change the verdict."
        yield note("no_better_than_constant", text)
    if "ordinary" in estimates:
        other = best_model(estimates["ordinary"], analysis.candidates.metric)
        if other != answer.model:
            text = (
                f"Ordinary CV would pick {words[other]}. For "
                f"{analysis.schemes[analysis.main].future}, it scores "
                f"{format_number(estimates[analysis.main][other])}, and {words[answer.model]} "
                f"scores {format_number(answer.estimate)}."
            )
            yield note("schemes_disagree", text, ordinary=other, structured=answer.model)
