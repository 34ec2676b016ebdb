"""Input checks. Every error names the argument, its value and the way out."""

import difflib
import importlib.util
from collections.abc import Collection, Iterable
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

RandomState: TypeAlias = int | np.random.Generator | np.random.RandomState | None


def count_rows(data: Any, name: str = "X") -> int:
    """Return the length of an array, list, sparse matrix or data frame."""
    shape = getattr(data, "shape", None)
    if shape:
        return int(shape[0])
    if isinstance(data, str | bytes | dict | set) or shape == () or not hasattr(data, "__len__"):
        shown = repr(data) if isinstance(data, str) else f"a {type(data).__name__}"
        hint = (
            f"the column itself, as in data[{data!r}]"
            if isinstance(data, str)
            else "an array or a DataFrame"
        )
        raise TypeError(f"`{name}` must have one entry per row, but it is {shown}. Pass {hint}.")
    return len(data)


def from_polars(values: Any) -> Any:
    """Return a polars column or table as one of pandas, and anything else as it is."""
    if not type(values).__module__.startswith("polars."):
        return values
    if hasattr(values, "columns"):
        return pd.DataFrame({column.name: from_polars(column) for column in values})
    # The way through NumPy would lose time zones, and polars' own way needs pyarrow.
    column = pd.Series(values.to_numpy() if values.dtype.is_numeric() else values.to_list())
    if type(values.dtype).__name__ == "Enum":
        column = column.astype(pd.CategoricalDtype(list(values.dtype.categories), ordered=True))
    return column.rename(values.name or None)


def as_columns(values: Any, name: str) -> dict[Any, Any]:
    """Return the columns of a table by their names or positions. A lone column may be `name`."""
    count_rows(values, name)
    values = from_polars(values)
    check_unmasked(values, name)
    if not isinstance(values, pd.Series | pd.Index | np.ndarray | pd.DataFrame):
        rows = list(values)
        is_table = bool(rows) and isinstance(rows[0], list)
        values = pd.DataFrame(rows) if is_table else pd.Series(rows, dtype=object)
    if values.ndim == 1:
        own_name = getattr(values, "name", None)
        return {name if own_name is None else own_name: values}
    if values.ndim > 2 or not values.shape[1]:
        raise ValueError(f"`{name}` has shape {values.shape}. Pass one column, or a table.")
    if isinstance(values, np.ndarray):
        return dict(enumerate(np.asarray(values).T))
    if values.columns.has_duplicates:
        raise ValueError(
            f"`{name}` has two columns called {values.columns[values.columns.duplicated()][0]!r}. "
            f"Rename one, or drop it."
        )
    return dict(values.items())


def check_aligned(X: Any, **columns: Any) -> None:
    """Refuse columns that cannot be paired with the rows of `X` by position."""
    given = {name: data for name, data in {"X": X, **columns}.items() if data is not None}
    lengths = {name: count_rows(data, name) for name, data in given.items()}
    first = next(iter(lengths), "X")
    for name, length in lengths.items():
        if length != lengths[first]:
            raise ValueError(
                f"`{name}` has {length} rows, but `{first}` has {lengths[first]}. "
                f"Give one entry per row; if you filtered one of them, filter the other too."
                + (
                    " Pass several columns as a table, as in data[['a', 'b']]."
                    if length < 4
                    else ""
                )
            )
    indexes = {n: d.index for n, d in given.items() if isinstance(d, pd.Series | pd.DataFrame)}
    first = next(iter(indexes), "X")
    for name, index in indexes.items():
        if _is_reordering(index, indexes[first]):
            raise ValueError(
                f"`{name}` has the index of `{first}` in another order, so pairing them by "
                f"position would mix up rows. Pass {name}.loc[{first}.index] to pair them by "
                f"label, or {name}.to_numpy() to pair them by position."
            )


def _is_reordering(index: pd.Index, reference: pd.Index) -> bool:
    if index.equals(reference) or index.nlevels != reference.nlevels:
        return False
    if index.nlevels > 1 and len(set(index.names) & set(reference.names)) == index.nlevels:
        index = index.reorder_levels(reference.names)
        if index.equals(reference):
            return False
    return bool(index.isin(reference).all() and reference.isin(index).all())


def check_complete(values: Any, name: str) -> None:
    """Refuse missing entries, and name the first row that has one."""
    check_unmasked(values, name)
    has_dtype = isinstance(values, pd.DataFrame) or hasattr(values, "dtype")
    # A list of text and NaN would otherwise turn the NaN into the text "nan".
    missing = np.asarray(pd.isna(values if has_dtype else np.asarray(values, dtype=object)))
    if not missing.any():
        return
    rows = np.flatnonzero(missing.reshape(len(missing), -1).any(axis=1))
    others = f" and {len(rows) - 1} more" if len(rows) > 1 else ""
    raise ValueError(
        f"`{name}` is missing in {describe_row(values, rows[0])}{others}. "
        f"Fill it in, or drop such rows from all the inputs."
    )


def check_unmasked(values: Any, name: str) -> None:
    """Refuse masked entries, since NumPy and pandas may use the value that the mask hides."""
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        raise ValueError(
            f"`{name}` is masked in row {np.argwhere(np.ma.getmaskarray(values))[0, 0]}. "
            f"Fill it in with {name}.filled(...), or drop such rows from all the inputs."
        )


def describe_row(values: Any, position: int) -> str:
    """Name a row by its position, and by its label where that differs."""
    if isinstance(values, pd.Series | pd.DataFrame):
        label = str(values.index[position])
        if label != str(position):
            return f"row {position} (index {label})"
    return f"row {position}"


def encode_labels(values: Any, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Return codes 0, 1, ... in order of first appearance, and the label of each code."""
    column, *others = as_columns(values, name).values()
    if others:
        raise ValueError(
            f"`{name}` must be one column, but it has {1 + len(others)}. "
            f"Combine the columns into one label, as with data.groupby(columns).ngroup()."
        )
    codes, labels = pd.factorize(column)
    if (codes < 0).any():
        check_complete(column, name)
    return codes, np.asarray(labels)


def check_count(value: Any, name: str, *, minimum: int = 1) -> int:
    """Return `value` as an int, if it is a whole number of at least `minimum`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise ValueError(f"{name}={value!r} is not allowed. Use an integer of at least {minimum}.")
    return int(value)


def check_level(level: Any) -> None:
    if not isinstance(level, Real) or not 0 < float(level) < 1:
        raise ValueError(
            f"level={level!r} is not allowed. Use a number between 0 and 1, such as 0.95 for 95%."
        )


def check_choice(value: Any, name: str, choices: Collection[Any]) -> None:
    """Refuse a value outside `choices`, and suggest the nearest one."""
    if value not in list(choices):
        raise ValueError(f"Unknown {name} {value!r}. {suggest(value, choices)}")


def suggest(value: Any, choices: Iterable[Any]) -> str:
    """Return a sentence or two that list the choices, led by the one nearest to `value`."""
    shown = {str(choice).lower(): repr(choice) for choice in choices}
    nearest = difflib.get_close_matches(str(value).lower(), shown, n=1)
    guess = f"Did you mean {shown[nearest[0]]}? " if nearest and isinstance(value, str) else ""
    return f"{guess}Choose from {', '.join(shown.values())}."


def as_generator(random_state: RandomState) -> np.random.Generator:
    """Return a generator. An integer gives the same stream every time; a generator is shared."""
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**31, size=4))
    if not (random_state is None or isinstance(random_state, np.random.Generator)):
        check_count(random_state, "random_state", minimum=0)
    return np.random.default_rng(random_state)


def as_seed(random_state: RandomState) -> int:
    """Return an integer seed, for scikit-learn, which takes no generators."""
    if isinstance(random_state, Integral):
        return check_count(random_state, "random_state", minimum=0) % 2**32
    return int(as_generator(random_state).integers(2**31))


def check_jobs(n_jobs: Any) -> None:
    """Refuse a number of workers that joblib cannot use."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise ValueError(
            f"n_jobs={n_jobs!r} is not allowed. Use a number of workers, or -1 for one per core."
        )


def require_extra(extra: str, *modules: str) -> None:
    """Raise an error that says how to install `extra`, unless all of `modules` are there."""
    if missing := [name for name in modules if importlib.util.find_spec(name) is None]:
        raise ValueError(
            f"This needs the `{extra}` extra ({', '.join(missing)} not found). "
            f'In a clone of the repository, run: pip install ".[{extra}]"'
        )
