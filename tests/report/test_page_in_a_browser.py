"""The page on a phone."""

import pytest
from browser.chromium import MISSING, find_chromium, launch, open_page
from playwright.sync_api import sync_playwright
from report_tools import make_table

from geval import report

OVERFLOWS = "[...document.querySelectorAll('table')].map(t => t.getBoundingClientRect().right)"


@pytest.mark.skipif(not find_chromium(), reason=MISSING)
def test_long_names_hide_no_part_of_a_table_and_nothing_is_fetched(tmp_path):
    name = "predicted_risk_of_death_within_thirty_days_of_admission_by_the_second_model"
    table = make_table().assign(y=[0, 0, 1] * 40, **{name: [0.0213, 0.7, 0.6] * 40})
    table["clinic"] = "TheRoyalVictoriaInfirmaryOfNewcastleUponTyne" + table["clinic"]
    report(table, target="y", prediction=name, group="clinic").save(tmp_path / "a.html")
    requests = []
    with sync_playwright() as playwright:
        page = open_page(launch(playwright), requests, viewport={"width": 390, "height": 800})
        page.goto((tmp_path / "a.html").as_uri())
        assert max(page.evaluate(OVERFLOWS)) <= 390
        assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert requests == []
