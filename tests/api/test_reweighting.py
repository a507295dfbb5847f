import numpy as np
import pytest

import noansatz as na

X = np.linspace(0, 3, 48)
Y = np.exp(-X) * np.cos(2 * X) + 0.05 * np.random.default_rng(0).standard_normal(48)
NEW = np.arange(48) % 4 == 1
OLD_DATA, NEW_DATA = na.Data(X[~NEW], Y[~NEW], error=0.05), na.Data(X[NEW], Y[NEW], error=0.05)
FIXED_PRIOR = na.Gaussian(amplitude=0.7, length=1.5, mean=0)


@pytest.fixture(scope="module")
def fit():
    return na.fit(OLD_DATA, method=FIXED_PRIOR)


@pytest.mark.parametrize(
    "method",
    [
        "posterior",
        FIXED_PRIOR,
        "gaussian",
        pytest.param("evidence", marks=pytest.mark.slow),
        pytest.param(na.Replicas(count=1000), marks=pytest.mark.slow),
    ],
)
def test_a_quarter_of_the_data_by_reweighting_matches_a_refit(method):
    weighted = na.fit(OLD_DATA, method=method).reweight(NEW_DATA)
    refit = na.fit([OLD_DATA, NEW_DATA], method=method)
    distance = (weighted(X) - refit(X)) / refit.std(X)
    assert np.sqrt(np.mean(distance**2)) < 0.3
    assert np.median(weighted.std(X) / refit.std(X)) == pytest.approx(1, abs=0.15)
    assert weighted.verdict.points == 48


@pytest.mark.parametrize(("formula", "width"), [("likelihood", 0.302), ("nnpdf", 0.457)])
def test_a_constant_reweighted_by_ten_points(formula, width):
    c = na.Parameter("c", prior=(0, 1))
    prior = na.fit(na.Observation(c, na.Data(y=[0], error=1e9)), method="gaussian")
    ten = na.Observation(c, na.Data(y=[1, -1] * 5, error=1))
    assert prior.reweight(ten, formula=formula)[c].std == pytest.approx(width, abs=0.015)


def test_weights_their_entropy_and_unweighting(fit):
    weighted = fit.reweight(NEW_DATA)
    likelihood = np.exp(-0.5 * np.sum(((fit.samples(X[NEW]) - Y[NEW]) / 0.05) ** 2, axis=1))
    weights = likelihood / likelihood.sum()
    np.testing.assert_allclose(weighted.weights, weights)
    assert weighted.effective_samples == pytest.approx(np.exp(-weights @ np.log(weights)))
    equal = weighted.unweighted(500)
    assert equal.samples(X).shape == (500, 48)
    assert abs((equal(X) - weighted(X)) / weighted.std(X)).max() < 0.15
    low, high = weighted.interval(X)
    np.testing.assert_allclose((high - low) / 2, weighted.std(X), rtol=0.15)


def test_two_steps_equal_one(fit):
    halves = [na.Data(X[NEW][k::2], Y[NEW][k::2], error=0.05) for k in (0, 1)]
    stepwise = fit.reweight(halves[0]).reweight(halves[1])
    np.testing.assert_allclose(stepwise.weights, fit.reweight(NEW_DATA).weights)


@pytest.mark.parametrize("errors", [{"systematics": {"s": 0.1}}, {"normalisation": 0.2}])
def test_common_errors_of_old_and_new_data_are_integrated_out(errors):
    old = na.Data(X[~NEW], Y[~NEW], error=0.05, **errors)
    new = na.Data(X[NEW], 1.1 * Y[NEW], 0.1, systematics={"s": 0.1, "own": 0.2}, normalisation=0.1)
    weighted = na.fit(old, method=FIXED_PRIOR).reweight(new)
    refit = na.fit([old, new], method=FIXED_PRIOR)
    assert abs((weighted(X) - refit(X)) / refit.std(X)).max() < 0.3
    for ours, theirs in zip(weighted.verdict.shifts, refit.verdict.shifts, strict=True):
        assert ours.name == theirs.name
        assert (ours.value, ours.std) == pytest.approx((theirs.value, theirs.std), abs=0.2)


def test_a_function_is_matched_by_its_name(fit):
    observed = na.Observation(na.Function("f")(X[NEW]), NEW_DATA)
    np.testing.assert_allclose(fit.reweight(observed).weights, fit.reweight(NEW_DATA).weights)


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (na.Data(X[NEW], Y[NEW], error=0.002), {}, "too few for a band"),
        (na.Data(X[NEW], Y[NEW]), {}, "needs data with errors"),
        (OLD_DATA, {}, "count them twice"),
        (na.Data(X[~NEW], Y[~NEW], error=0.05), {}, "count them twice"),
        (na.Observation(na.Function("g"), NEW_DATA), {}, "unknown function 'g'"),
        (NEW_DATA, {"formula": "nnpfd"}, "Did you mean 'nnpdf'"),
    ],
)
def test_refusals(fit, data, options, message):
    with pytest.raises(na.InputError, match=message):
        fit.reweight(data, **options)
