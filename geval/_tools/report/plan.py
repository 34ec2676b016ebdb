"""The schemes that a report sets side by side. The core's design chooses each of them."""

from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any

import numpy as np

from geval._core.data import Data, check_data
from geval._core.design.design import Design, choose_design
from geval._core.design.future import Future, describe, describe_unsplit, unsplit_future
from geval._core.design.splits import NumberedSplit, numbered_splits, parts_of
from geval._core.plan import Plan
from geval._tools.report.question import Question
from geval._tools.tables.messages import quote

#: Repeats stop where a model would be fitted more often, or to more rows in all, in one scheme.
MOST_FITS, MOST_ROWS_FITTED = 50, 50_000
_NAMES = {"time": "Last period held out", "groups": "Grouped CV", "coords": "Spatial CV"}
_NOUNS = {"time": "last period", "groups": "groups", "coords": "regions"}


@dataclass(frozen=True)
class Scheme:
    name: str
    #: What it estimates the error for, in words.
    future: str
    #: The keywords for `evaluate`: those that name columns, and the others.
    declared: dict[str, Any]
    settings: dict[str, Any]
    structure: dict[str, Any]
    plan: Plan
    reasons: list[str]
    first_repeat: list[NumberedSplit]

    @property
    def design(self) -> Design:
        return self.plan.design


def plan_schemes(question: Question, seed: int) -> dict[str, Scheme]:
    """Return "ordinary", then "structured" and "without_time" where there is cause for them."""
    declared, settings = question.declared, question.settings
    if question.predictions:
        return {"given": _scheme(question, declared, settings, seed)}
    if not declared and set(settings) <= {"positive"}:
        return {"ordinary": _scheme(question, {}, settings, seed, is_ordinary=True)}
    main = _scheme(question, declared, settings, seed)
    n_folds = None
    if main.design.future.keywords:
        # As many folds, or part of the gap would only come from training on more rows.
        first = parts_of(main.design.cv)[0]
        n_folds = max(5, first.periods if main.design.future.time else first.n_splits)
    labels = {name: value for name, value in settings.items() if name in ("sep", "positive")}
    ordinary = _scheme(question, {}, labels, seed, n_folds, is_ordinary=True)
    structure = main.plan.data.structure
    if structure.given:
        ordinary = replace(ordinary, future=describe(Future(), structure))
    else:
        ordinary = replace(ordinary, future="new rows, drawn as these were")
    schemes = {"ordinary": ordinary, "structured": main}
    if main.design.future.time and len(structure.given) > 1:
        timeless = {name: value for name, value in settings.items() if name != "horizon"}
        timeless["new"] = [name for name in settings.get("new", []) if name != "time"] or None
        third = _scheme(
            question, {k: v for k, v in declared.items() if k != "time"}, timeless, seed
        )
        schemes["without_time"] = replace(third, future=describe(third.design.future, structure))
    return schemes


def _data(question: Question, structure: dict[str, Any]) -> Data:
    X = question.table[question.predictions or question.features]
    return check_data(X, question.y, "classes" if question.classifies else "numbers", **structure)


def _scheme(
    question: Question,
    declared: dict[str, Any],
    settings: dict[str, Any],
    seed: int,
    n_folds: int | None = None,
    *,
    is_ordinary: bool = False,
) -> Scheme:
    columns = {keyword: question.table[names] for keyword, names in declared.items()}
    data = _data(question, columns | settings)
    # With a hierarchy, stratifying is what respects the structure.
    stratify = not (is_ordinary and "sep" in settings)
    design = choose_design(data, cv=n_folds, seed=seed, stratify=stratify)
    future = describe_unsplit(unsplit_future(data.structure), data.structure)
    name, reasons, splits = "As predicted", [], []
    if not question.predictions:
        future = str(design.description)
        name = "Ordinary CV" if is_ordinary else _name(design.future, question, declared)
        every = numbered_splits(design.cv, data.X, data.target.values, data.structure, data.n_rows)
        splits = list(takewhile(lambda split: split.repeat == 0, every))
        if question.classifies:
            _check_classes(data.target.values, splits, name)
        reasons = design.reasons + _bound_repeats(question, design.cv, len(splits))
        if settings.get("new") is None:
            settings = settings | {"new": design.future.keywords}  # a given `cv` must be told
    plan = Plan(data, design, seed, {})
    return Scheme(name, future, declared, settings, columns | settings, plan, reasons, splits)


def _name(future: Future, question: Question, declared: dict[str, Any]) -> str:
    new, is_weighted = future.keywords, "weights" in declared
    if not new:
        is_stratified = "strata" in declared or "sep" in question.settings
        return "Weighted CV" if is_weighted else "Stratified CV" if is_stratified else "Row-wise CV"
    combined = " and ".join(_NOUNS[keyword] for keyword in new).capitalize() + " held out"
    return (combined if len(new) > 1 else _NAMES[new[0]]) + ", weighted" * is_weighted


def _check_classes(targets: np.ndarray, splits: list[NumberedSplit], name: str) -> None:
    for trained in (targets[split.train] for split in splits):
        if (trained == trained[0]).all():
            raise ValueError(
                f"{name} leaves only the class {quote(trained[0])} to learn from. "
                f"Add rows of another class from other groups, times or places."
            )


def _bound_repeats(question: Question, cv: Any, n_folds: int) -> list[str]:
    """With more than two classes, a row counts once for each: boosting grows a tree for each."""
    n_classes = question.y.nunique() if question.classifies else 1
    n_rows = len(question.y) * (n_classes if n_classes > 2 else 1)
    most = max(1, min(MOST_FITS, MOST_ROWS_FITTED // n_rows) // n_folds)
    if (wanted := getattr(cv, "n_repeats", 1)) <= most:
        return []
    cv.n_repeats = most
    return [f"To save time, the report runs {most} of {wanted} repeats"]
