"""Watch a user's own splits go by, and report the structure that they ignore."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from geval._base.findings import Finding, urgent
from geval._base.time import as_time
from geval._core.data import Data
from geval._core.design.design import Design
from geval._core.design.splits import is_foreign, is_temporal, parts_of, split_by

_WAYS_OUT = {
    "groups": ("For the error on new groups, use geval.GroupedKFold", "clustered_data"),
    "time": (
        "For the error in the future, use geval.OutOfSample or geval.PrequentialCV",
        "concept_drift",
    ),
    "coords": (
        "For the error in new places, use a spatial splitter such as geval.KNNDM",
        "spatial_data",
    ),
}


class Audit:
    def __init__(self, design: Design, data: Data) -> None:
        cv, structure = design.cv, data.structure
        self._name = "the list of splits" if isinstance(cv, list) else type(cv).__name__
        self._has_new = structure.new is not None
        wanted = design.future.keywords if self._has_new or design.is_default else structure.given
        used = split_by(cv, structure)
        self._ignored = [name for name in wanted if name not in used]
        if "groups" in used and "coords" in self._ignored:
            self._ignored.remove("coords")  # the groups are regions
        self._drops_points = (
            structure.prediction_points is not None
            and "coords" in wanted
            and "coords" not in self._ignored
            and not any(hasattr(part, "prediction_points") for part in parts_of(cv))
        )
        # Splits of unknown origin are judged by what they do.
        self._watched: dict[str, Any] = {}
        if structure.groups is not None and "groups" in self._ignored:
            names = design.future.groups or structure.groups.outermost()
            codes = [structure.groups.codes(name) for name in names]
            # No split can cut a group of one row.
            if is_foreign(cv) or all(column.max() + 1 == data.n_rows for column in codes):
                self._watched["groups"] = codes
        if "time" in self._ignored and (is_foreign(cv) or is_temporal(cv)):
            self._watched["time"] = pd.factorize(as_time(structure.time), sort=True)[0]
        self._checks_overlap, self._overlaps = is_foreign(cv), False
        self._copies = None if design.is_default else structure.copies
        self._splits_copies = False

    def inspect(self, train: np.ndarray, test: np.ndarray) -> None:
        for name, codes in list(self._watched.items()):
            if name == "time":
                leaks = codes[train].max() >= codes[test].min()
            else:
                leaks = any(np.isin(column[test], column[train]).any() for column in codes)
            if leaks:
                del self._watched[name]
        if self._copies is not None and not self._splits_copies:
            others = np.setdiff1d(train, test)
            self._splits_copies = bool(np.isin(self._copies[test], self._copies[others]).any())
        if self._checks_overlap:
            self._overlaps |= bool(np.isin(test, train).any())

    def findings(self) -> Iterator[Finding]:
        for name in self._ignored:
            if name not in self._watched:
                way_out, chapter = _WAYS_OUT[name]
                text = (
                    f"`{name}` was given, but {self._name} ignores it. {way_out}, or leave `cv` "
                    f"out. If you mean to ignore it, "
                    + ("take it out of `new`." if self._has_new else f"leave `{name}` out.")
                )
                yield urgent("structure_ignored", text, chapter, keyword=name)
        if self._drops_points:
            text = (
                f"`prediction_points` was given, but {self._name} ignores it. "
                f"Use geval.KNNDM, or leave `cv` out."
            )
            yield urgent("structure_ignored", text, "spatial_data", keyword="prediction_points")
        if self._splits_copies and self._copies is not None:
            n_copies = len(self._copies) - int(self._copies.max()) - 1
            text = (
                f"{n_copies:,} of the {len(self._copies):,} rows repeat another one, and "
                f"{self._name} trains on copies of test rows, so the estimate is optimistic. Leave "
                f"`cv` out. If the future will hold copies of these rows too, pass new='rows'"
            )
            yield urgent("duplicate_rows", text, "leakage", n_copies=n_copies)
        if self._overlaps:
            text = (
                "`cv` tests on rows that it also trains on, so the estimate is optimistic. "
                "Keep the two sides of each split apart."
            )
            yield urgent("tested_on_training_rows", text, "test_set")
