"""Thousands of points or counts, with narrow lines or fast waves."""

import numpy as np
import pytest
from scipy.stats import norm

import noansatz as na
from noansatz.methods.posterior.merging import merged_counts
from noansatz.results.features import beyond_chance, strongest_bump

PLACE, WIDTH = 12_345.6, 2.0
X = np.arange(20_000) + 0.5


def spectrum(x, height):
    return 5 * np.exp(-x / 20_000) + height * np.exp(-0.5 * ((x - PLACE) / WIDTH) ** 2)


def measured(height, unit=1.0, error=1.0):
    y = np.random.default_rng(0).normal(spectrum(X, height))
    return na.Data(X, unit * y, error and unit * error)


@pytest.mark.parametrize(
    ("height", "unit", "error"), [(6, 1, 1), (-6, 1, 1), (6, 1, None), (6, 1e20, 1)]
)
def test_a_line_of_eleven_sigma_is_found(height, unit, error):
    fit = na.fit(measured(height, unit, error), fix={0: 5 * unit} if unit > 1 else {})
    assert fit(PLACE) == pytest.approx(unit * spectrum(PLACE, height), abs=3 * fit.std(PLACE))
    assert 0.3 < fit.std(PLACE) / unit < 1.5


def test_a_line_is_found_among_asymmetric_errors():
    near = slice(11_000, 14_000)
    fit = na.fit(na.Data(X[near], measured(6).y[near], na.Asymmetric(1.1, 0.9)))
    assert fit(PLACE) == pytest.approx(spectrum(PLACE, 6), abs=3 * fit.std(PLACE))
    assert 0.3 < fit.std(PLACE) < 1.5


def test_a_doublet_is_not_taken_for_one_line():
    doublet = spectrum(X, 8) + spectrum(X - 4 * WIDTH, 7)
    fit = na.fit(na.Data(X, np.random.default_rng(0).normal(doublet), 1))
    first, between, second = fit(PLACE + WIDTH * np.array([0, 2, 4]))
    assert between < min(first, second) - 2


def with_a_wave(cycles):
    """At 14σ, though each point sees it at 0.3σ."""
    random = np.random.default_rng(0)
    x = random.uniform(0, 1, 5000)
    wave = 0.28 * np.sin(2 * np.pi * cycles * x + 1)
    return na.fit(na.Data(x, random.normal(wave), 1), method=na.Posterior(patience=0.1)), x, wave


def test_a_weak_fast_wave_is_found():
    fit, x, wave = with_a_wave(160)
    assert np.sum((fit(x) - wave) ** 2) < 25


def test_a_wave_that_is_too_fast_to_follow_is_named():
    assert "a period of 0.001 in x" in " ".join(with_a_wave(1000)[0].verdict.warnings)


def test_noise_alone_gives_no_line():
    fit = na.fit(measured(0))
    assert abs(fit(X) - spectrum(X, 0)).max() < 0.1
    assert len(fit.landmarks(0, X[-1])) == 0
    assert not fit.verdict.warnings


def test_noise_passes_the_threshold_as_rarely_as_stated():
    noise = np.random.default_rng(0).normal(size=(2000, 500))
    found = np.array([strongest_bump(row, np.ones(500)).significance for row in noise])
    assert 1 / 200 < np.mean(found > beyond_chance(500, 40)) < 1 / 40


@pytest.fixture(scope="module")
def with_a_line():
    return na.fit(measured(100))


def test_the_line_is_in_integrals_and_among_many_values(with_a_line):
    fit, near = with_a_line, PLACE + np.linspace(-30, 30, 601)
    x = np.union1d(np.linspace(0, 20_000, 2001), near)
    assert fit.integral(0, 20_000).value == pytest.approx(np.trapezoid(fit(x), x), abs=5)
    np.testing.assert_allclose(fit(np.r_[near, X])[: len(near)], fit(near), atol=0.01)
    assert fit.chi2 == pytest.approx(len(X), rel=0.04)


def test_the_line_is_in_plots_and_exports(with_a_line, tmp_path):
    fit, code = with_a_line, {}
    (mean,) = (line for line in fit.plot().axes[0].lines if line.get_label() == "mean")
    assert mean.get_ydata().max() == pytest.approx(fit(PLACE), rel=0.02)
    fit.export(tmp_path / "line.py")
    exec((tmp_path / "line.py").read_text(encoding="utf-8"), code)
    assert code["line"](PLACE) == pytest.approx(fit(PLACE), abs=0.02 * fit.std(PLACE))
    with pytest.raises(na.InputError, match="no formula"):
        fit.export(tmp_path / "line.tex", formula=True)
    fit.save(tmp_path / "line.fit")
    np.testing.assert_array_equal(na.load(tmp_path / "line.fit").landmarks(), fit.landmarks())


def test_a_method_that_misses_a_line_says_so():
    x = np.arange(2000.0)
    y = np.random.default_rng(0).normal(2.5 * np.exp(-0.5 * ((x - 1200) / 6) ** 2))
    fit = na.fit(na.Data(x, y, 1), method=na.Evidence(hidden=1, starts=16))
    (warning,) = (text for text in fit.verdict.warnings if "taken together" in text)
    assert "from x = 119" in warning
    assert "above the curve" in warning


@pytest.mark.parametrize("binned", [True, False])
def test_merged_counts_expect_the_sum_of_their_bins(binned):
    random, f = np.random.default_rng(0), na.Function(positive=True)
    edges = np.sort(random.uniform(0, 3, 3001))
    shuffled = random.permutation(3000)
    bins, exposure = np.c_[edges[:-1], edges[1:]][shuffled], random.uniform(1, 500, 3000)
    x = bins.mean(axis=1)
    expected = exposure * (np.diff(bins + bins**4 / 4)[:, 0] if binned else 1 + x**3)
    where = {"bins": bins} if binned else {"x": x}
    data = na.Data(counts=random.poisson(expected), exposure=exposure, **where)
    few = merged_counts(na.Observation(f, data))
    assert len(few.data) < 500
    assert few.data.counts.sum() == data.counts.sum()
    per_y = few.data.exposure * (np.diff(few.data.bins)[:, 0] if binned else 1)
    sums = per_y * np.sum(few.weights * (1 + few.nodes**3), axis=1)
    rising = np.cumsum(expected[np.argsort(x)])
    nearest = abs(np.cumsum(sums)[:, None] - rising).argmin(axis=1)
    np.testing.assert_allclose(np.cumsum(sums), rising[nearest], rtol=1e-10)
    np.testing.assert_array_equal(
        np.cumsum(few.data.counts), np.cumsum(data.counts[np.argsort(x)])[nearest]
    )


def test_the_areas_of_lines_in_a_histogram():
    edges, lines = np.arange(4097.0), {700: 2000, 1900: 150, 3300: 60}
    expected = 30 * np.exp(-edges[1:] / 1200)
    expected += sum(area * np.diff(norm.cdf(edges, place, 1.8)) for place, area in lines.items())
    counts = np.random.default_rng(0).poisson(expected)
    fit = na.fit(na.Data(counts=counts, bins=edges))
    for low, high in [(0, 4096), *((place - 8, place + 8) for place in lines)]:
        found, truth = fit.integral(low, high), expected[low:high].sum()
        assert found.value == pytest.approx(truth, abs=3 * found.std)
        assert found.std == pytest.approx(np.sqrt(truth), rel=0.35)
