"""Parameters that lie many widths of their feature from the prior's mean."""

import numpy as np
import pytest

import noansatz as na

METHODS = ["posterior", "gaussian", "replicas"]


def peak(x, place):
    return np.exp(-0.5 * ((x - place) / 1.5) ** 2)


@pytest.mark.parametrize(("method", "seed"), [*((name, 0) for name in METHODS), ("posterior", 1)])
def test_a_function_does_not_take_over_a_peak(method, seed):
    x = np.linspace(100, 160, 60)
    y = np.random.default_rng(0).normal(100 * np.exp((100 - x) / 40) + 60 * peak(x, 115), 2)
    height, place = na.Parameter("height", (0, 100)), na.Parameter("place", (130, 15))
    model = na.Function() + height * peak(na.x, place)
    fit = na.fit(na.Observation(model, na.Data(x, y, 2)), method=method, seed=seed)
    assert abs(fit[height].value - 60) < 3 * fit[height].std < 8
    assert abs(fit[place].value - 115) < 3 * fit[place].std < 0.3


@pytest.mark.parametrize("method", METHODS)
def test_a_frequency_is_found_among_its_aliases(method):
    x = np.linspace(0, 10, 60)
    y = np.random.default_rng(0).normal(np.cos(7.3 * x), 0.1)
    size, frequency = na.Parameter("size", (1, 1)), na.Parameter("frequency", (5, 2))
    fit = na.fit(na.Observation(size * np.cos(frequency * na.x), na.Data(x, y, 0.1)), method=method)
    error = 0.1 / np.linalg.norm(x * np.sin(7.3 * x))
    assert fit[frequency].value == pytest.approx(7.3, abs=3 * error)
    assert fit[frequency].std == pytest.approx(error, rel=0.3)


@pytest.mark.parametrize("seed", [0, 1])
def test_rival_places_of_a_weak_peak_get_their_shares(seed):
    x, places = np.linspace(100, 160, 60), np.linspace(70, 190, 2401)
    y = 5 * peak(x, 112) + 4 * peak(x, 141)
    height, place = na.Parameter("height", (3, 3)), na.Parameter("place", (130, 15))
    fit = na.fit(na.Observation(height * peak(na.x, place), na.Data(x, y, 2)), seed=seed)
    shapes = peak(x, places[:, None]) / 2
    precision, pull = np.sum(shapes**2, axis=1) + 1 / 9, shapes @ y / 2 + 3 / 9
    exact = np.exp(pull**2 / precision / 2 - (places - 130) ** 2 / 450) / np.sqrt(precision)
    for centre in (112, 141):
        share = exact[abs(places - centre) < 4].sum() / exact.sum()
        assert 0.1 < share < 0.9
        assert np.mean(abs(fit[place].samples - centre) < 4) == pytest.approx(share, abs=0.05)
