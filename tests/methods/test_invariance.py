"""What must not matter, for every method: units, the order of rows, and how the data are split."""

import numpy as np
import pytest

import noansatz as na

METHODS = {
    "posterior": na.Posterior(),
    "evidence": na.Evidence(starts=200),
    "gaussian": na.Gaussian(),
    "replicas": na.Replicas(count=400),
}
AT = np.linspace(1.2, 4.8, 10)


@pytest.fixture(scope="module", params=[(m, seed) for m in METHODS for seed in (0, 1)], ids=str)
def case(request):
    """A random smooth curve with random errors, the method, and its fit."""
    name, seed = request.param
    random = np.random.default_rng(seed)
    x, error = np.sort(random.uniform(1, 5, 24)), random.uniform(0.05, 0.15, 24)
    y = random.normal(2 + np.sin(random.uniform(0.5, 1.2) * x + random.uniform(0, 6)), error)
    return x, y, error, METHODS[name], na.fit(na.Data(x, y, error), method=METHODS[name])


def assert_same(band, fit):
    """Within the Monte Carlo error of two fits."""
    expected = np.array(fit.interval(AT))
    assert (abs(band - expected) < 0.25 * np.ptp(expected, axis=0)).all()


def test_units(case):
    x, y, error, method, fit = case
    other = na.fit(na.Data(1e7 * x, 1e-20 * y, 1e-20 * error), method=method)
    assert_same(1e20 * np.array(other.interval(1e7 * AT)), fit)


def test_order_of_rows_and_a_split_in_two(case):
    x, y, error, method, fit = case
    halves = np.split(np.random.default_rng(0).permutation(len(x)), [9])
    other = na.fit([na.Data(x[rows], y[rows], error[rows]) for rows in halves], method=method)
    assert_same(other.interval(AT), fit)


def test_saving_and_loading(case, tmp_path):
    fit = case[-1]
    fit.save(tmp_path / "kept.fit")
    again = na.load(tmp_path / "kept.fit")
    np.testing.assert_array_equal(again.samples(AT), fit.samples(AT))
    assert str(again) == str(fit)
