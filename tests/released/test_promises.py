"""Programs written against a release keep working, and keep their numbers."""

import json
from pathlib import Path

import pytest
import sklearn
from released_calls import calls, public_names

RECORDS = {path.stem: json.loads(path.read_text()) for path in Path(__file__).parent.glob("*.json")}
CALLS = dict(calls())
# The records come from the lock file's scikit-learn. Before 1.9, its boosting cut features into
# bins by another rule for quantiles.
HAS_OLDER_BINS = tuple(map(int, sklearn.__version__.split(".")[:2])) < (1, 9)


@pytest.mark.parametrize("release", RECORDS)
def test_released_names_and_parameters_remain(release):
    today = public_names()
    for name, released in RECORDS[release]["names"].items():
        assert name in today
        positional = [p for p in released if "POSITIONAL" in p[1]]
        assert today[name][: len(positional)] == positional, name
        assert [p for p in released if p not in today[name]] == [], name


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("release", "name"), [(r, name) for r, record in RECORDS.items() for name in record["numbers"]]
)
def test_released_calls_keep_their_numbers(release, name):
    found, released = CALLS[name](), RECORDS[release]["numbers"][name]
    if name == "report" and HAS_OLDER_BINS:
        found, released = found[:-3], released[:-3]  # boosting's estimates come last
    assert found == pytest.approx(released, rel=1e-6)
