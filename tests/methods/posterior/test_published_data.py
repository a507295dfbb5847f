"""Other people's measurements, with what is known about them."""

import numpy as np
import pytest

import noansatz as na


@pytest.fixture
def tables(outside_data):
    return outside_data / "tables" / "other"


def test_hubble_constant_from_cosmic_chronometers(tables):
    z, rate, error = np.loadtxt(tables / "CC_32_Favale2023_data.txt").T
    matrix = np.loadtxt(tables / "CC_32_Favale2023_Moresco2020_correlation.txt")
    fit = na.fit(na.Data(z, rate, error=error, correlation=matrix))
    low, high = fit.interval(0.0)
    # Favale et al. find 70.7 ± 6.7 with a Gaussian process.
    assert low < 70.7 < high
    assert 4 < (high - low) / 2 < 12
    assert fit.std(0.0) < 15


def test_a_lattice_correlator_over_thirteen_decades_of_variance(tables):
    samples = np.loadtxt(tables / "etas.data", usecols=range(1, 65))
    covariance = np.cov(samples.T) / len(samples)
    fit = na.fit(na.Data(np.arange(64.0), samples.mean(axis=0), covariance=covariance))
    assert fit.chi2 < 80
    mass = fit.propagate(lambda c: np.arccosh((c(14.0) + c(16.0)) / (2 * c(15.0))))
    assert mass.value == pytest.approx(0.4162, abs=0.002)


def test_the_motorcycle_has_little_noise_before_the_impact(tables):
    time, acceleration = np.loadtxt(tables / "mcycle.csv", delimiter=",", skiprows=1).T
    fit = na.fit(na.Data(time, acceleration))
    assert fit.std(8.0) < 2 < 4 < fit.std(31.0)
    assert fit(21.0) == pytest.approx(-120, abs=15)


@pytest.mark.parametrize(
    ("name", "certified"), [("Thurber", 13.7), ("ENSO", 2.23), ("Gauss1", 2.33)]
)
def test_inferred_noise_is_near_the_value_that_nist_certifies(tables, name, certified):
    table = np.loadtxt(tables / f"{name}.dat", skiprows=60)
    noise = na.fit(na.Data(table[:, 1], table[:, 0])).verdict.sets[0].errors
    assert np.sqrt(np.mean(noise**2)) == pytest.approx(certified, rel=0.25)


def test_inferred_noise_in_two_columns_is_the_scatter_of_repeats(tables):
    # The certified 0.174 is larger, since it includes the misfit of NIST's formula.
    table = np.loadtxt(tables / "Nelson.dat", skiprows=60)
    y = np.log(table[:, 0])
    scatter = np.sqrt(y.reshape(-1, 4).var(axis=1, ddof=1).mean())
    assert na.fit(na.Data(table[:, 1:], y)).verdict.sets[0].errors == pytest.approx(
        scatter, rel=0.15
    )
