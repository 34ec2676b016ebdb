"""Test a finding by its code and its facts, and not by its wording."""

from contextlib import contextmanager

import pytest

from geval import EvaluationWarning


def codes(result):
    return [finding.code for finding in result.findings]


@contextmanager
def warns_of(code, **facts):
    with pytest.warns(EvaluationWarning) as caught:
        yield
    found = [each.message.finding for each in caught if each.category is EvaluationWarning]
    assert any(one.code == code and facts.items() <= one.facts.items() for one in found), found
