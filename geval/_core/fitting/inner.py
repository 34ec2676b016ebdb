"""Hand the structure of the training rows to every `cv` inside a model."""

from collections.abc import Iterator
from itertools import chain
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.ensemble import (
    AdaBoostClassifier,
    BaggingClassifier,
    BaggingRegressor,
    StackingClassifier,
    StackingRegressor,
    VotingClassifier,
    VotingRegressor,
)
from sklearn.feature_selection import RFE, SelectFromModel
from sklearn.linear_model import RidgeCV
from sklearn.model_selection import BaseCrossValidator, FixedThresholdClassifier, TimeSeriesSplit
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier, OutputCodeClassifier
from sklearn.multioutput import (
    ClassifierChain,
    MultiOutputClassifier,
    MultiOutputRegressor,
    RegressorChain,
)
from sklearn.pipeline import FeatureUnion, Pipeline
from sklearn.preprocessing import TargetEncoder

from geval._base.checks import count_rows
from geval._base.findings import Finding, urgent
from geval._base.horizon import purge
from geval._base.splitting import Split
from geval._core.design.design import Design
from geval._core.design.inner_schemes import InnerSchemes
from geval._core.design.splits import (
    declared_needs,
    is_foreign,
    split_by,
    structure_for,
    with_horizon,
)
from geval._core.structure import Structure
from geval._core.targets.target import Target

_STACKS = (StackingClassifier, StackingRegressor)
_CHAINS = (ClassifierChain, RegressorChain)
_SELECTORS = (BaggingClassifier, BaggingRegressor, OneVsOneClassifier)
#: Those that are known to hand all their rows on, in the same order.
_PASS_ROWS_ON = (
    *(Pipeline, FeatureUnion, ColumnTransformer, TransformedTargetRegressor, RFE, SelectFromModel),
    *(VotingClassifier, VotingRegressor, AdaBoostClassifier, FixedThresholdClassifier, *_STACKS),
    *(OneVsRestClassifier, OutputCodeClassifier, MultiOutputClassifier, MultiOutputRegressor),
)


class BoundSplitter(BaseCrossValidator):
    """A splitter that carries its rows' structure, so that nothing has to route it there."""

    def __init__(self, cv: Any, structure: Structure, n_rows: int) -> None:
        self.cv = cv
        self.structure = structure
        self.n_rows = n_rows

    def __repr__(self) -> str:
        return repr(self.cv)

    def split(self, X: Any, y: Any = None, groups: Any = None) -> Iterator[Split]:
        if count_rows(X) != self.n_rows:
            raise ValueError(
                f"A `cv` inside the model got {count_rows(X)} of the {self.n_rows} training "
                f"rows, so their structure is unknown. Move the search outside the step that "
                f"selects rows, or fit the model with geval.fit."
            )
        splits = self.cv.split(X, y, structure_for(self.cv, self.structure))
        return purge(splits, self.structure.time, self.structure.horizon)

    def get_n_splits(self, X: Any = None, y: Any = None, groups: Any = None) -> int:
        if self.structure.horizon is not None:
            return sum(1 for _ in self.split(np.arange(self.n_rows) if X is None else X, y))
        return self.cv.get_n_splits(X, y, structure_for(self.cv, self.structure))


class InnerCV:
    """The `cv` parameters of one model, by the way in which they get the structure."""

    def __init__(self, parts: dict[str, Any], structure: Structure, design: Design) -> None:
        self.splitters = inner_splitters(parts)
        self.findings: list[Finding] = []
        #: Splitters, or numbers of folds, that see all the training rows.
        self._bound: dict[str, Any] = {}
        #: Splitters inside another resampling. Only metadata routing can reach those.
        self._routed: dict[str, Any] = {}
        #: Parameters that keep an estimator's behaviour once it has a splitter.
        self._others: dict[str, Any] = {}
        has_new = structure.new is not None
        self._wanted = design.future.keywords if has_new else structure.given
        #: What a splitter of the user's own must keep apart, besides any one structure.
        self._required = self._wanted if has_new else ["time"] * (structure.horizon is not None)
        if not (structure.given or structure.strata is not None):
            return
        for name, cv in self.splitters.items():
            self._place(name, cv, parts, structure, design)
        for candidate in candidates_of(parts):
            for name, cv in inner_splitters(candidate.get_params(deep=True)).items():
                self._ignores(
                    f"candidate {type(candidate).__name__} with {name}={cv!r}", self._wanted
                )
        if self._bound:
            self._schemes = InnerSchemes(design, structure)

    @property
    def needs_structure(self) -> bool:
        return bool(self._bound or self._routed)

    def _place(
        self, name: str, cv: Any, parts: dict[str, Any], structure: Structure, design: Design
    ) -> None:
        path = name.rpartition("__")[0]
        owner, needs = parts[path], declared_needs(cv)
        if cv is None and isinstance(owner, _CHAINS):
            return  # for a chain, None means no CV at all
        parents = list(_parents(path, parts))
        resamplers = [parent for parent, resamples in parents if resamples]
        if needs and (blind := [parent for parent in resamplers if not hasattr(parent, "cv")]):
            raise ValueError(
                f"{type(blind[0]).__name__} fits to subsets of the rows, and cannot pass "
                f"`{needs[0]}` on to the splitter in {name}. Put the search around it, and not "
                f"inside it."
            )
        if _is_unspecified(cv):
            usable = not resamplers and _takes_default_scheme(owner, design)
        else:
            can_purge = isinstance(cv, TimeSeriesSplit) and structure.horizon is not None
            is_open = can_purge or (hasattr(cv, "split") and is_foreign(cv))
            usable = bool(needs) or (is_open and not resamplers)
        if not usable:
            self._ignores(f"{name}={cv!r}", self._wanted)
            return
        if needs:
            try:
                structure_for(cv, structure)
            except ValueError as error:
                raise ValueError(f"The model's own {name}={cv!r} cannot be used. {error}") from None
            used = split_by(cv, structure)
            self._ignores(f"{name}={cv!r}", [kind for kind in self._required if kind not in used])
        if resamplers:
            self._route(name, cv, needs)
            return
        self._bound[name] = cv
        if cv is None and isinstance(owner, RidgeCV) and owner.scoring is None:
            # With a splitter it would turn from squared error to R², which tiny folds lack.
            self._others[name.removesuffix("cv") + "scoring"] = "neg_mean_squared_error"
        if unknown := [parent for parent, _ in parents if not isinstance(parent, _PASS_ROWS_ON)]:
            text = (
                f"{type(unknown[0]).__name__} may draw or reorder rows before they reach the "
                f"model's own {name}, so some groups, times or places may cross its inner splits. "
                f"The estimate itself stays valid. Put the search around it, and not inside it."
            )
            self.findings.append(
                urgent("inner_splits_may_leak", text, "several_structures", name=name)
            )

    def _route(self, name: str, cv: Any, needs: list[str]) -> None:
        earlier = next(map(declared_needs, self._routed.values()), needs)
        if earlier != needs:
            raise ValueError(
                f"Splitters deep inside the model need both `{'+'.join(earlier)}` and "
                f"`{'+'.join(needs)}`, and only one can be passed that far. Use the same kind of "
                f"splitter for all of them."
            )
        self._routed[name] = cv

    def _ignores(self, what: str, keywords: list[str]) -> None:
        if keywords:
            text = (
                f"The model's own {what} ignores {' and '.join(f'`{name}`' for name in keywords)}, "
                f"so it may be tuned for the wrong future. The estimate itself stays valid. "
                f"Give it a splitter that respects the structure."
            )
            found = urgent("inner_structure_ignored", text, "several_structures", keywords=keywords)
            self.findings.append(found)

    def settings(
        self, target: Target, structure: Structure, seed: int, seeded: dict[str, Any]
    ) -> tuple[dict[str, Any], list[Finding]]:
        """Return what to set on a model for these rows, preferring the `seeded` splitters."""
        settings, findings = dict(self._others), []
        for name, cv in self._routed.items():
            settings[name] = with_horizon(seeded.get(name, cv), structure.horizon)
        for name, cv in self._bound.items():
            cv = seeded.get(name, cv)
            if _is_unspecified(cv):
                cv, finding = self._schemes.for_rows(target, structure, cv or 5, seed)
                findings += [finding] if finding else []
            settings[name] = BoundSplitter(cv, structure, len(target.values))
        return settings, findings

    def routed_options(self, structure: Structure) -> dict[str, Any]:
        """Return the arguments of `fit` that reach the splitters deep inside the model."""
        cv = next(iter(self._routed.values()), None)
        return {} if cv is None else {"groups": structure_for(cv, structure)}


def inner_splitters(parts: dict[str, Any]) -> dict[str, Any]:
    """Return a model's `cv` parameters, but not "prefit" or a pipeline step called "cv"."""
    return {
        name: value
        for name, value in parts.items()
        if name.rpartition("__")[2] == "cv"
        and not (isinstance(value, str) or hasattr(value, "fit"))
    }


def candidates_of(parts: dict[str, Any]) -> Iterator[Any]:
    """Yield the estimators that a search tries, which `get_params` does not look into."""
    for name, space in parts.items():
        if name.endswith(("param_grid", "param_distributions")):
            for grid in [space] if isinstance(space, dict) else space:
                lists = (values for values in grid.values() if isinstance(values, list | tuple))
                yield from (value for value in chain(*lists) if isinstance(value, BaseEstimator))


def _is_unspecified(cv: Any) -> bool:
    return cv is None or isinstance(cv, Integral)


def _parents(path: str, parts: dict[str, Any]) -> Iterator[tuple[Any, bool]]:
    """Yield the estimators around the one at `path`, and whether they hand it only some rows."""
    while path:
        path, _, child = path.rpartition("__")
        parent = parts[path]
        selects = isinstance(parent, _SELECTORS) or getattr(parent, "_fits_to_subsets", False)
        sees_all = isinstance(parent, _STACKS) and child == "final_estimator"
        yield parent, selects or (hasattr(parent, "cv") and not sees_all)


def _takes_default_scheme(owner: Any, design: Design) -> bool:
    allowed = getattr(owner, "_parameter_constraints", {}).get("cv", ["cv_object"])
    needs_none = any(
        getattr(owner, name, False) for name in ("alpha_per_target", "store_cv_results")
    )
    needs_partition = isinstance(owner, (*_STACKS, *_CHAINS, TargetEncoder)) or (
        isinstance(owner, CalibratedClassifierCV) and not owner.ensemble
    )
    return (
        "cv_object" in allowed and not needs_none and not (needs_partition and design.future.time)
    )
