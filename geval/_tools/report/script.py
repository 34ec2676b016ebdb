"""A short script that gives a report's numbers. Text enters it only through `repr`."""

from collections.abc import Iterable, Iterator

from geval._core.design.splits import describe_scheme, parts_of
from geval._tools.report.analysis import Analysis
from geval._tools.report.plan import Scheme
from geval._tools.report.predictions import holds_probabilities
from geval._tools.report.question import Question
from geval._tools.report.target import BASELINE, class_type, level_pattern

_WIDTH = 80


def write_script(analysis: Analysis) -> str:
    question = analysis.question
    cvs = [] if question.predictions else [s.design.cv for s in analysis.schemes.values()]
    kinds = {type(part) for cv in cvs for part in [cv, *parts_of(cv)]}
    lines = ["import geval", *["import pandas as pd"] * bool(question.to_numbers)]
    for module in ("geval", "sklearn.model_selection"):
        if names := sorted(k.__name__ for k in kinds if k.__module__.startswith(module)):
            lines.append(f"from {module} import {', '.join(names)}")
    lines += ["", *_table_lines(question), ""]
    lines += _scoring_lines(analysis) if question.predictions else _fitting_lines(analysis)
    if analysis.interval:
        lines.append(f"print(results[{analysis.best!r}, {analysis.main!r}].interval())")
    return "\n".join(lines)


def _table_lines(question: Question) -> Iterator[str]:
    if question.file is None:
        yield "# `table` is your data frame."
    else:
        options = [f"{name}={value!r}" for name, value in question.reading.items()]
        yield _bracket("table = geval.read_table(", [repr(str(question.file)), *options], ")")
    if len(question.table) < question.n_rows_read:
        yield f"table = table.dropna(subset={list(question.roles)!r})"
    yield from (f"table[{name!r}] = pd.to_numeric(table[{name!r}])" for name in question.to_numbers)
    yield f"y = {_labels(question, question.target)}"


def _labels(question: Question, name: str) -> str:
    if sep := question.settings.get("sep"):
        levels = f".str.split({level_pattern(sep)!r}, regex=True)"
        return f"table[{name!r}].astype(str){levels}.str.join({sep!r})"
    kind = class_type(question.table[name]).__name__
    return f"table[{name!r}]" + f".astype({kind})" * question.classifies


def _fitting_lines(analysis: Analysis) -> Iterator[str]:
    question, sep = analysis.question, analysis.question.settings.get("sep")
    yield _bracket("features = [", map(repr, question.features), "]")
    yield "X = table[features]"
    ours = f"geval.reference_models(X, task={question.task!r}"
    if question.models is None:
        yield f"models = {ours}" + f", hierarchical=True, sep={sep!r}" * bool(sep) + ")"
    else:
        yield "# `models` is your dictionary of models."
        yield f"baseline = {ours})[{BASELINE!r}]"
        yield f"models = {{{BASELINE!r}: baseline, **models}}"
    yield "schemes = {"
    for key, scheme in analysis.schemes.items():
        arguments = [f"cv={describe_scheme(scheme.design.cv)}", *_structure(scheme)]
        yield _bracket(f"{key!r}: dict(", arguments, "),", indent="    ")
    yield "}"
    yield f"options = dict(metrics={question.metric!r}, random_state={analysis.seed})"
    yield "results = {}"
    yield "for name, model in models.items():"
    yield "    for key, scheme in schemes.items():"
    yield "        results[name, key] = geval.evaluate(model, X, y, **scheme, **options)"
    yield "        print(name, key, results[name, key].estimate)"


def _scoring_lines(analysis: Analysis) -> Iterator[str]:
    question, scheme = analysis.question, analysis.schemes[analysis.main]
    yield _bracket("options = dict(", [f"metrics={question.metric!r}", *_structure(scheme)], ")")
    yield "results = {}"
    for name in question.predictions:
        is_proba = holds_probabilities(question.table[name], question)
        given = f"proba=table[{name!r}]" if is_proba else _labels(question, name)
        yield f"results[{name!r}, {analysis.main!r}] = geval.score(y, {given}, **options)"
    yield "for (name, key), result in results.items():"
    yield "    print(name, key, result.estimate)"


def _structure(scheme: Scheme) -> list[str]:
    columns = [f"{keyword}=table[{names!r}]" for keyword, names in scheme.declared.items()]
    return columns + [f"{keyword}={value!r}" for keyword, value in scheme.settings.items()]


def _bracket(opening: str, items: Iterable[str], closing: str, indent: str = "") -> str:
    """Fill lines with whole items: a general wrapper could break one inside its quotes."""
    items = list(items)
    if len(whole := f"{indent}{opening}{', '.join(items)}{closing}") <= _WIDTH:
        return whole
    lines = [indent + opening]
    for item in items:
        if len(lines) == 1 or len(lines[-1]) + len(item) + 2 > _WIDTH:
            lines.append(indent + "   ")
        lines[-1] += f" {item},"
    return "\n".join([*lines, indent + closing])
