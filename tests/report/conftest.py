import pytest

from geval._tools.report import models


@pytest.fixture(autouse=True)
def few_fits(monkeypatch):
    monkeypatch.setattr("geval._tools.report.plan.MOST_FITS", 1)
    monkeypatch.setitem(models._BOOSTING, "max_iter", 8)
