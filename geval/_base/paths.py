"""Read hierarchical labels, given as path strings or as one column per level."""

from itertools import compress, zip_longest
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from geval._base.checks import check_unmasked, count_rows, describe_row, from_polars
from geval._base.findings import announce, urgent

#: The names of a class's nodes, from the top down and without the root.
ClassPath: TypeAlias = tuple[str, ...]

_USUAL_SEPARATORS = (" > ", "::", "/", ">", "|", ";", "\\")


class Labels(NamedTuple):
    """The distinct paths in order of first appearance, and each row's position among them."""

    codes: np.ndarray
    paths: list[ClassPath]


def as_label_array(labels: Any, name: str) -> Any:
    """Return one column of labels, or a table of two or more levels."""
    if count_rows(labels, name) == 0:
        raise ValueError(f"`{name}` has no rows. Give at least one label.")
    check_unmasked(labels, name)
    labels = from_polars(labels)
    if not isinstance(labels, pd.DataFrame | pd.Series | np.ndarray):
        labels = np.asarray(labels, dtype=object)
    if labels.ndim == 1 and labels.dtype == object and infer_dtype(labels).startswith("mixed"):
        is_list = {isinstance(row, list | tuple | np.ndarray) for row in labels}
        if len(is_list) > 1:
            raise ValueError(f"`{name}` mixes lists of levels with other labels. Use one form.")
        if all(is_list):
            labels = np.array(list(zip_longest(*labels)), dtype=object).T
    if labels.ndim > 2 or 0 in labels.shape:
        raise ValueError(
            f"`{name}` has shape {labels.shape}. Give one path per row, or one column per level."
        )
    return _columns(labels)[0] if labels.ndim == 2 and labels.shape[1] == 1 else labels


def read_paths(labels: Any, name: str, sep: str) -> Labels:
    """Return the labels as paths. Only the distinct labels are parsed, which keeps this fast."""
    if not isinstance(sep, str) or not sep:
        raise ValueError(f"sep={sep!r} is not allowed. Use the text between levels, such as '/'.")
    labels = as_label_array(labels, name)
    codes, paths = _split(labels, name, sep) if labels.ndim == 1 else _join(labels)
    for code, path in enumerate(paths):
        if not (path and all(map(str.strip, path))):
            where = describe_row(labels, int(np.argmax(codes == code)))
            raise ValueError(_describe_gap(path, name, where, sep))
    # 1 and "1" name the same node, and None and "" both end a path.
    position: dict[ClassPath, int] = {}
    merged = np.array([position.setdefault(path, len(position)) for path in paths])
    return Labels(merged[codes], list(position))


def encode_rows(table: Any) -> np.ndarray:
    """Number the distinct rows of a table of levels in order of first appearance."""
    codes, n_codes = np.zeros(len(table), dtype=np.int64), 1
    for column in _columns(table):
        # Without pyarrow, pandas takes twice as long over a text column as over its bare array.
        is_plain_text = getattr(column.dtype, "storage", None) == "python"
        level, values = pd.factorize(np.asarray(column) if is_plain_text else column)
        n_codes *= len(values) + 1
        if n_codes > 2**62:  # renumber before the combined code overflows
            codes, n_codes = pd.factorize(codes)[0], len(table) * (len(values) + 1)
        codes = codes * (len(values) + 1) + level + 1
    return pd.factorize(codes)[0]


def first_rows(codes: np.ndarray) -> np.ndarray:
    """Return the position at which each of the codes 0, 1, ... first appears."""
    first = np.full(codes.max() + 1, len(codes))
    np.minimum.at(first, codes, np.arange(len(codes)))
    return first


def _columns(table: Any) -> list[Any]:
    if isinstance(table, pd.DataFrame):
        return [table.iloc[:, level] for level in range(table.shape[1])]
    return list(table.T)


def _split(labels: Any, name: str, sep: str) -> Labels:
    codes, distinct = pd.factorize(labels, use_na_sentinel=False)
    values = distinct.tolist()
    for value in values:
        if isinstance(value, float) and not (np.isnan(value) or value.is_integer()):
            raise ValueError(
                f"`{name}` holds the number {value}, so it looks continuous. If these are paths, "
                f"read them as text: as numbers, 1.1 and 1.10 cannot be told apart."
            )
    texts = [_as_text(value) for value in values]
    if other := other_separator(texts, sep):
        text = (
            f"No label in `{name}` contains sep={sep!r}, so the classes count as unrelated, "
            f"but most contain {other!r}. If that separates the levels, pass sep={other!r}."
        )
        announce([urgent("other_separator", text, "hierarchical_classification", sep=other)])
    return Labels(codes, [tuple(text.split(sep)) for text in texts])


def _join(table: Any) -> Labels:
    codes = encode_rows(table)
    first = first_rows(codes)
    levels = [map(_as_text, column.take(first).tolist()) for column in _columns(table)]
    paths = []
    for path in zip(*levels, strict=True):
        while path and not path[-1]:
            path = path[:-1]
        paths.append(path)
    return Labels(codes, paths)


def _as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if pd.isna(value) is True:
        return ""
    # A column of whole numbers turns into floats once one path in it ends early.
    is_whole = isinstance(value, float | np.floating) and float(value).is_integer()
    return str(int(value) if is_whole else value)


def other_separator(texts: list[str], sep: str) -> str | None:
    """Return a usual separator that most of the labels contain, if none contains `sep`."""
    if any(sep in text for text in texts):
        return None
    is_common = (
        2 * sum(other in text for text in texts) > len(texts) for other in _USUAL_SEPARATORS
    )
    return next(compress(_USUAL_SEPARATORS, is_common), None)


def _describe_gap(path: ClassPath, name: str, where: str, sep: str) -> str:
    blank = [not node.strip() for node in path]
    if all(blank):
        return (
            f"`{name}` is empty or missing in {where}. "
            f"Give every row at least its top-level class, or drop such rows from all the inputs."
        )
    return (
        f"`{name}` has a gap at level {blank.index(True) + 1} in {where}: {sep.join(path)!r}. "
        f"A path may end early, but it may not skip a level. Name that level, or end before it."
    )
