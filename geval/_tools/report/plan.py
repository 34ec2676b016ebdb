"""The schemes that a report sets side by side. The core designs each of them, once."""

from dataclasses import dataclass, field, replace
from itertools import takewhile
from typing import Any

import numpy as np

from geval._core.data import check_data
from geval._core.design.design import choose_design
from geval._core.design.future import Future, describe
from geval._core.design.repeats import with_repeats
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
    #: The keywords for `evaluate`: those that name columns, the others, and both with their values.
    declared: dict[str, Any]
    settings: dict[str, Any]
    structure: dict[str, Any]
    #: None for given predictions, which `score` designs for itself.
    plan: Plan | None = None
    #: What it estimates the error for, in words.
    future: str = ""
    reasons: list[str] = field(default_factory=list)
    first_repeat: list[NumberedSplit] = field(default_factory=list)

    @property
    def cv(self) -> Any:
        return self.plan and self.plan.design.cv

    @property
    def new(self) -> Future:
        """What the splits hold out."""
        return self.plan.design.future if self.plan else Future()


def plan_schemes(question: Question, seed: int) -> dict[str, Scheme]:
    """Return "ordinary", then "structured" and "without_time" where there is cause for them."""
    declared, settings = question.declared, question.settings
    if question.predictions:
        structure = _columns(question, declared) | settings
        return {"given": Scheme("As predicted", declared, settings, structure)}
    if not declared and set(settings) <= {"positive"}:
        return {"ordinary": _scheme(question, {}, settings, seed, is_ordinary=True)}
    main = _scheme(question, declared, settings, seed)
    n_folds = None
    if main.new.keywords:
        # As many folds, or part of the gap would only come from training on more rows.
        first = parts_of(main.cv)[0]
        n_folds = max(5, first.periods if main.new.time else first.n_splits)
    labels = {name: value for name, value in settings.items() if name in ("sep", "positive")}
    ordinary = _scheme(question, {}, labels, seed, n_folds, is_ordinary=True)
    assert main.plan
    links = main.plan.data.structure
    future = describe(Future(), links) if links.given else "new rows, drawn as these were"
    schemes = {"ordinary": replace(ordinary, future=future), "structured": main}
    if main.new.time and len(links.given) > 1:
        timeless = {name: value for name, value in settings.items() if name != "horizon"}
        timeless["new"] = [name for name in settings.get("new", []) if name != "time"] or None
        third = _scheme(
            question, {k: v for k, v in declared.items() if k != "time"}, timeless, seed
        )
        schemes["without_time"] = replace(third, future=describe(third.new, links))
    return schemes


def _columns(question: Question, declared: dict[str, Any]) -> dict[str, Any]:
    return {keyword: question.table[names] for keyword, names in declared.items()}


def _scheme(
    question: Question,
    declared: dict[str, Any],
    settings: dict[str, Any],
    seed: int,
    n_folds: int | None = None,
    *,
    is_ordinary: bool = False,
) -> Scheme:
    columns, kind = _columns(question, declared), "classes" if question.classifies else "numbers"
    data = check_data(question.X, question.y, kind, **columns | settings)
    # With a hierarchy, stratifying is what respects the structure.
    stratify = not (is_ordinary and "sep" in settings)
    design = choose_design(data, cv=n_folds, seed=seed, stratify=stratify)
    name = "Ordinary CV" if is_ordinary else _name(design.future, question, declared)
    every = numbered_splits(design.cv, data.X, data.target.values, data.structure, data.n_rows)
    splits = list(takewhile(lambda split: split.repeat == 0, every))
    if question.classifies:
        _check_classes(data.target.values, splits, name)
    if (wanted := getattr(design.cv, "n_repeats", 1)) > (most := _most_repeats(question, splits)):
        reason = f"To save time, the report runs {most} of {wanted} repeats"
        cv = with_repeats(design.cv, most, 0, is_default=False)
        design = replace(design, cv=cv, reasons=[*design.reasons, reason])
    if settings.get("new") is None:
        settings = settings | {"new": design.future.keywords}  # a given `cv` must be told
    plan, future = Plan(data, design, seed, {}), str(design.description)
    return Scheme(
        name, declared, settings, columns | settings, plan, future, design.reasons, splits
    )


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


def _most_repeats(question: Question, splits: list[NumberedSplit]) -> int:
    """With more than two classes, a row counts once for each: boosting grows a tree for each."""
    n_classes = question.y.nunique() if question.classifies else 1
    n_rows = len(question.y) * (n_classes if n_classes > 2 else 1)
    return max(1, min(MOST_FITS, MOST_ROWS_FITTED // n_rows) // len(splits))
