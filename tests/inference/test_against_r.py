"""Standard errors agree with R's packages survey 4.1-1 and pROC 1.18.0.

The comments give the calls. They follow::

    n <- read.csv("nhanes.csv.gz"); n <- n[!is.na(n$zinc) & !is.na(n$diabetes), ]
    n$sq <- (n$zinc - 87)^2; n$x <- (90 - n$zinc) / 50
    n$miss <- as.numeric(n$high_blood_pressure != n$diabetes)
    d <- svydesign(ids=~unit, strata=~stratum, weights=~weight, nest=TRUE, data=n)
    h <- read.csv("hospitals.csv.gz")
"""

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import t

from geval import score
from geval.datasets import load_hospitals, load_nhanes

N = load_nhanes().dropna(subset=["zinc", "diabetes"])
DESIGN = {"groups": N["unit"], "strata": N["stratum"], "weights": N["weight"], "nested": True}


def zinc(prediction=87.0, **structure):
    return score(N["zinc"], np.full(len(N), prediction), **structure)


def agrees(interval, estimate, standard_error):
    expected = pytest.approx((estimate, standard_error), rel=1e-5)
    return (interval.estimate, interval.standard_error) == expected


@pytest.mark.parametrize(
    ("metric", "estimate", "standard_error"),
    [
        # svymean(~sq, d)
        ("mse", 217.1632, 6.791044),
        # svycontrast(svymean(~sq, d), quote(sqrt(sq)))
        ("rmse", 14.73646, 0.2304164),
        # svycontrast(svymean(~sq + zinc + I(zinc^2), d), quote(1 - sq / (`I(zinc^2)` - zinc^2)))
        ("r2", -0.0001500387, 0.00082177),
    ],
)
def test_a_stratified_design_with_sampling_units(metric, estimate, standard_error):
    interval = zinc(**DESIGN).interval(metric)
    assert agrees(interval, estimate, standard_error)
    assert (interval.degrees_of_freedom, interval.n_units) == (31, 62)  # degf(d)


@pytest.mark.parametrize(
    ("structure", "standard_error"),
    [
        # svymean(~sq, svydesign(ids=~1, weights=~weight, data=n))
        ({}, 6.418409),
        # ... with strata=~stratum
        ({"strata": N["stratum"]}, 6.401371),
        # ... with ids=~stratum
        ({"groups": N["stratum"]}, 9.746961),
    ],
)
def test_simpler_designs(structure, standard_error):
    assert agrees(zinc(weights=N["weight"], **structure).interval(), 217.1632, standard_error)


def test_horvitz_thompson():
    # svytotal(~I(sq / 1e8), d)
    assert agrees(zinc(population_size=1e8, **DESIGN).interval(), 226.2019, 8.888882)


def test_an_error_rate():
    # svymean(~miss, d)
    result = score(N["high_blood_pressure"], N["diabetes"], **DESIGN)
    assert agrees(result.interval(), 0.362346, 0.01415204)


def test_calibration():
    result = score(N["high_blood_pressure"], proba=expit((90 - N["zinc"]) / 50), **DESIGN)
    # svyglm(high_blood_pressure ~ x, d, family=quasibinomial, control=list(epsilon=1e-12))
    assert agrees(result.interval("calibration_slope"), 0.1095088, 0.08206227)
    # ... with offset(x) in place of x
    assert agrees(result.interval("calibration_intercept"), -0.5966128, 0.06205601)


def test_a_paired_difference():
    # svymean(~I(sq - (zinc - 80)^2), d)
    found = zinc(**DESIGN).compare(zinc(80.0, **DESIGN))
    assert (found.difference, found.standard_error) == pytest.approx((-51.52691, 6.926701))


def test_subgroups_count_the_sampling_units_that_they_do_not_reach():
    # svyby(~sq, ~race, d, svymean)
    table = zinc(**DESIGN).by(N["race"], level=0.5)
    assert table["estimate"].tolist() == pytest.approx([224.918098, 242.867971, 215.641271])
    # The lower end is estimate / exp(t * error / estimate).
    degrees = [
        len({*zip(p["stratum"], p["unit"], strict=True)}) - p["stratum"].nunique()
        for _, p in N.groupby("race")
    ]
    errors = table["estimate"] * np.log(table["estimate"] / table["low"]) / t.ppf(0.75, degrees)
    assert errors.tolist() == pytest.approx([19.22379049, 40.73868169, 6.98988194])


def test_delongs_standard_errors():
    stays = load_hospitals()
    a, b = (
        score(stays["died"], decision=values, metrics="roc_auc")
        for values in (-stays["days"], stays["age_80_or_more"] + stays["emergency"])
    )
    # a <- roc(h$died, -h$days, direction="<"); auc(a); sqrt(var(a))
    assert agrees(a.interval(), 0.607714693, 0.0164559861)
    # b <- roc(h$died, h$age_80_or_more + h$emergency, direction="<")
    assert agrees(b.interval(), 0.567261387, 0.0126054897)
    # roc.test(a, b)$statistic
    found = a.compare(b)
    assert found.difference / found.standard_error == pytest.approx(1.90194636)
