import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

import noansatz as na
from noansatz.api.fitting import as_problem
from noansatz.methods.replicas import AtLeast, solving
from noansatz.methods.replicas.anchors import Anchor
from noansatz.methods.replicas.blocks import prepare
from noansatz.methods.running import Runner
from noansatz.model.operations import OPERATIONS
from noansatz.networks.deep.kernels import find_slopes
from noansatz.networks.deep.program import ACTIVATIONS
from noansatz.output.training import plot_training

X = np.linspace(0.05, 0.9, 30)
NOISE = np.random.default_rng(0).standard_normal(30)
TRUTH = 8 * X**0.7 * (1 - X) ** 3
DATA = na.Data(X, TRUTH + 0.03 * NOISE, error=0.03)


def record(fit):
    return fit.solution.diagnostics.record


def prepared(data, options):
    problem, plan, *_ = solving.settle(options, as_problem(data, (), {}), 0, Runner(1))
    return problem, plan, *prepare(plan, [(k, 0) for k in range(1, 9)])


def every_operation():
    f, g, c = na.Function("f"), na.Function("g", positive=True), na.Parameter("c", prior=(1, 0.1))
    curve = np.sin(f) * np.cos(g) + np.tanh(f) / g - np.arctan(f * c) + np.arcsinh(f) + abs(f)
    curve += np.log(g) + np.log1p(g) + np.expm1(-g) + np.exp(-g) + g**c + np.logaddexp(f, g)
    mixing = np.random.default_rng(1).random((11, 30))
    observations = [
        na.Observation(f, DATA),
        na.Observation(mixing @ curve(X), na.Data(y=np.full(11, 80), error=30)),
        na.Observation(g, na.Data(counts=[0, 3, 1], bins=[0.1, 0.2, 0.5, 0.9], exposure=4)),
    ]
    terms = as_problem(observations, (), {}).terms
    assert {getattr(n, "name", "") for t in terms for n in t.residuals.nodes} >= set(OPERATIONS)
    return observations


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_the_kernels_agree_with_numpy(activation):
    shared, inputs = activation in ("tanh", "relu"), "ecdf" if activation == "tanh" else "auto"
    options = na.Replicas(
        hidden=(5, 3), activation=activation, shared=shared, inputs=inputs, epochs=1, iterations=0
    )
    options = replace(options, alpha={"g": (0, 0.5)})
    problem, plan, loss, weights, exponents = prepared(every_operation(), options)
    weights = weights + 0.1 * np.random.default_rng(2).standard_normal(weights.shape)

    def plain(weights):
        cores = plan.design.cores(weights.T, exponents)
        parts = [cores[k].evaluate(sites) for k, sites in enumerate(problem.layout.sites)]
        return problem.residuals(np.hstack([*parts, plan.design.parameters(weights.T)])).T

    np.testing.assert_allclose(loss.residuals(weights)[:-1], plain(weights), atol=1e-9)
    slopes = np.empty((len(loss.sets), *weights.shape))
    find_slopes(loss.program, weights, slopes)
    step = 1e-7 * np.random.default_rng(3).standard_normal(weights.shape)
    change = (plain(weights + step) - plain(weights - step)) / 2
    np.testing.assert_allclose((slopes * step).sum(axis=1)[:-1], change, rtol=1e-5, atol=1e-11)


def test_on_a_linear_problem_with_a_flat_prior_replicas_equal_the_gaussian_solution():
    random = np.random.default_rng(4)
    grid, matrix, root = np.linspace(0, 1, 4), random.random((7, 4)), random.random((7, 7))
    covariance = 0.01 * (np.eye(7) + root @ root.T)
    data = na.Data(y=random.random(7), covariance=covariance, systematics={"s": random.random(7)})
    observation = na.Observation(matrix @ na.Function()(grid), data)
    exact = na.fit(observation, method=na.Gaussian("flat"))
    count = 1600
    fit = na.fit(observation, method=na.Replicas(count=count, hidden=(6,), validation=0))
    whitening = np.linalg.inv(np.linalg.cholesky(exact.covariance(grid)))
    error = 1 / np.sqrt(count)
    np.testing.assert_allclose(whitening @ (fit(grid) - exact(grid)), 0, atol=3.5 * error)
    found = whitening @ fit.covariance(grid) @ whitening.T
    np.testing.assert_allclose(found, np.eye(4), atol=3.5 * np.sqrt(2) * error)


def test_the_centre_of_a_prior_fluctuates_too():
    c = na.Parameter("c", prior=(0, 1))
    fit = na.fit(na.Observation(c, na.Data(y=[2], error=1)), method=na.Replicas(count=800))
    assert (fit[c].value, fit[c].std) == pytest.approx((1, 0.5**0.5), abs=0.07)


def test_most_replicas_of_a_square_with_a_negative_datum_land_on_zero():
    c = na.Parameter("c", prior=(0, 30))
    fit = na.fit(na.Observation(c**2, na.Data(y=[-1], error=1)), method=na.Replicas(count=400))
    assert np.mean(abs(fit[c].samples) < 0.15) == pytest.approx(0.84, abs=0.06)


@pytest.mark.parametrize("validation", ["mirror", 0.25])
@pytest.mark.parametrize("rows", [10, 30, 200])
def test_training_and_validation_data_are_independent_despite_correlations(validation, rows):
    random = np.random.default_rng(5)
    matrix, common = random.random((rows, 20)), random.random(rows)
    covariance = np.eye(rows) + 0.5 ** abs(np.arange(rows)[:, None] - np.arange(rows))
    y = random.multivariate_normal(np.zeros(rows), covariance + np.outer(common, common))
    data = na.Data(y=y, covariance=covariance, systematics={"s": common})
    observation = na.Observation(matrix @ na.Function()(X[:20]), data)
    _, plan, *_ = prepared(observation, na.Replicas(validation=validation, epochs=1))
    losses = [prepare(plan, [(k, n) for k in range(8)])[0] for n in range(60)]
    training, kept_back = np.array(
        [[loss.training[:2], loss.validation[:2]] for loss in losses]
    ).swapaxes(0, 1)
    both = training[:, 0] * kept_back[:, 0] > 0
    if plan.split.kind == "points":
        assert not both.any() and kept_back[:, 0].mean() == pytest.approx(0.25, abs=0.01)
    else:
        # The data's own unit variance is common to both parts; the added noise must cancel it.
        assert np.mean(training[:, 1] * kept_back[:, 1]) == pytest.approx(-1, abs=0.25)


@pytest.mark.parametrize(
    "optimiser",
    ["adam", "adadelta", "batch", "stochastic", "lbfgs", "levenberg-marquardt", "genetic", "cma"],
)
def test_each_optimiser_fits_and_keeps_a_low_validation(optimiser):
    epochs = {"genetic": 600, "cma": 150}.get(optimiser)
    method = na.Replicas(count=8, hidden=(3,), optimiser=optimiser, epochs=epochs)
    halves = [na.Data(X[k::2], DATA.y[k::2], error=0.03) for k in (0, 1)]
    fit = na.fit(halves, method=method)
    assert fit.chi2 < 1.5 * 30
    # The penalty on large weights is a few units of χ².
    assert (record(fit).kept_validation < np.nanmin(record(fit).validation, axis=1) + 10 / 30).all()


@pytest.mark.parametrize("seed", range(3))
def test_no_stray_replica_sets_the_standard_deviation(seed):
    random = np.random.default_rng(3)
    x, between = np.sort(random.uniform(1, 5, 24)), np.linspace(1.5, 4.5, 100)
    data = na.Data(x, random.normal(np.sin(x), 0.1), 0.1)
    fit = na.fit(data, method=na.Replicas(count=400), seed=seed)
    assert (fit.std(between) < np.ptp(fit.interval(between), axis=0)).all()


def test_the_seed_has_no_part_in_what_replicas_share():
    data = na.Data(X, DATA.y, error=0.03, normalisation=0.05)
    method = na.Replicas(count=2, hidden=(3,), alpha=(0, 1), beta=(2, 4), iterations=1)
    first, second = (record(na.fit(data, method=method, seed=seed)) for seed in (1, 2))
    np.testing.assert_array_equal(first.exponents["f"], second.exponents["f"])
    assert first.optimiser == second.optimiser and (first.chi2 != second.chi2).all()


@pytest.mark.parametrize("optimiser", ["adam", "lbfgs", "levenberg-marquardt"])
def test_a_replica_is_the_same_in_any_run(optimiser):
    data = na.Data(X, DATA.y, error=0.03, normalisation=0.05)

    def samples(first, count, workers):
        method = na.Replicas(count=count, first=first, hidden=(4,), optimiser=optimiser)
        return na.fit(data, method=method, workers=workers, fix={1: 0}).samples(X)

    whole = samples(1, 20, 1)
    np.testing.assert_array_equal(whole, samples(1, 20, 2))
    np.testing.assert_array_equal(whole, np.r_[samples(1, 10, 2), samples(11, 10, 1)])


def test_the_default_optimiser_is_the_fast_one_unless_that_stalls():
    x = np.linspace(0, 1, 60)
    waves = na.Data(x, np.sin(25 * x) + 0.05 * np.resize(NOISE, 60), error=0.05)
    smooth, hard = (na.fit(data, method=na.Replicas(count=8)) for data in (DATA, waves))
    assert (record(smooth).optimiser, record(hard).optimiser) == ("lbfgs", "levenberg-marquardt")
    assert smooth.chi2 < 1.5 * 30 and hard.chi2 < 1.5 * 60
    unknown_noise = na.fit(na.Data(x, waves.y), method=na.Replicas(count=8))
    assert np.std(unknown_noise(x) - np.sin(25 * x)) < 0.07


@pytest.mark.parametrize("hidden", [(6,), (20, 15)])
@pytest.mark.parametrize("size", [None, 0.5])
def test_every_replica_meets_bounds_and_equalities(hidden, size):
    f, data = na.Function(), na.Data(X, DATA.y - 0.05, error=0.03)
    method = na.Replicas(count=16, hidden=hidden, size=size)
    assert na.fit(data, method=method).samples(X).min() < -0.02
    constraints = [AtLeast(f(X), 0), na.Exactly(f(0.2), 1.3)]
    fit = na.fit(na.Observation(f, data), constraints=constraints, method=method)
    assert 0 <= fit.samples(X).min() < 0.01 and fit.chi2 < 2 * 30
    np.testing.assert_allclose(fit.samples(0.2), 1.3, atol=1e-8)


def test_poor_replicas_are_replaced_and_reported(monkeypatch):
    method = na.Replicas(count=16, hidden=(4,))
    before = record(na.fit(DATA, method=method)).chi2
    limit = np.sort(before)[-4]
    monkeypatch.setattr(solving, "_limit", lambda *_: limit)
    fit = na.fit(DATA, method=method)
    np.testing.assert_array_equal(record(fit).attempts > 1, before > limit)
    assert (record(fit).chi2 < before)[before > limit].all()
    warned = any("still poor" in warning for warning in fit.verdict.warnings)
    assert warned == (record(fit).chi2.max() > limit)
    np.testing.assert_array_equal(record(fit).chi2[before <= limit], before[before <= limit])
    assert any("were replaced: 3." in note for note in fit.verdict.notes)


def test_the_exponents_are_drawn_for_each_replica_and_move_to_the_effective_ones():
    data = na.Data(X, TRUTH * (1 + 0.01 * NOISE), error=0.01 * TRUTH)
    method = na.Replicas(count=24, hidden=(3,), alpha=(-0.5, 0), beta=(1, 1.5))
    fit = na.fit(data, method=method)
    (a, b), (c, d) = record(fit).exponents["f"]
    assert 0.3 < a < 0.7 < b < 1.1 and 2 < c < 3 < d < 4
    drawn = fit.distribution.cores["f"].exponents
    assert (drawn >= [a, c]).all() and (drawn <= [b, d]).all() and len(np.unique(drawn)) == 48
    assert fit(1.0) == fit.std(1.0) == 0
    slope = (fit.samples(0.3 + 1e-6) - fit.samples(0.3 - 1e-6)) / 2e-6
    np.testing.assert_allclose(fit.derivative().samples(0.3), slope, rtol=1e-6)


def test_the_empirical_distribution_spreads_the_inputs_evenly():
    x = np.geomspace(1e-3, 1, 200) ** 2 + np.linspace(0, 1, 200) ** 9
    method = na.Replicas(count=2, inputs="ecdf", epochs=1)
    (feature,) = na.fit(na.Data(x, x, error=1), method=method).distribution.cores["f"].features
    np.testing.assert_allclose(feature.series(x[:, None])[0], np.linspace(-2, 2, 200), atol=0.06)


def test_x_may_have_several_columns():
    x = np.random.default_rng(6).uniform(-1, 1, (60, 2))
    fit = na.fit(na.Data(x, x[:, 0] * x[:, 1], error=0.02), method=na.Replicas(count=16))
    assert fit([0.5, -0.4]) == pytest.approx(-0.2, abs=0.03)


def test_training_curves_are_drawn(tmp_path):
    fit = na.fit(DATA, method=na.Replicas(count=4))
    axes = plot_training(fit.solution.diagnostics, tmp_path / "training.png").axes[0]
    np.testing.assert_array_equal(axes.lines[0].get_ydata(), record(fit).training[0])


def test_options_and_the_gaussian_method_need_no_numba():
    program = (
        "import sys, noansatz as na; na.Replicas(); import noansatz.results.deep; "
        "na.fit(na.Data([0, 1], [0, 1], error=1), method='gaussian'); print('numba' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "False\n"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"optimiser": "adma"}, "Did you mean 'adam'"),
        ({"hidden": (5, 0)}, "width"),
        ({"size": 0}, "size must be a number above zero"),
        ({"validation": 1}, "fraction below 1"),
        ({"alpha": (1, 0)}, "is a range"),
        ({"alpha": {"g": (0, 1)}}, "unknown function 'g'"),
        ({"beta": (1, 2)}, "not finite at every x"),
        ({"inputs": "log"}, "needs x above zero"),
    ],
)
def test_bad_options_are_named(options, message):
    with pytest.raises(na.InputError, match=message):
        na.fit(na.Data([-1, 0, 2], [1, 2, 3], error=1), method=na.Replicas(**options))


def test_anchors_give_their_spread_to_what_the_data_leave_free():
    """f(0.1) is measured. f(0.9) is not, and is tied to draws of 2 ± 0.5."""
    f = na.Function()
    anchor = Anchor(10 * f([0.9]), lambda random: 10 * random.normal(2, 0.5, 1))
    data = na.Observation(f([0.1, 0.1]), na.Data(y=[1.0, 1.0], error=0.05))
    method = na.Replicas(count=96, size=1, initialisation="wide", optimiser="lbfgs")
    problem = as_problem(data, [anchor], {})
    found = method.solve(problem, 0, Runner(1)).distribution.estimate(f([0.1, 0.9]))
    np.testing.assert_allclose(found.value, [1, 2], rtol=0.08)
    np.testing.assert_allclose(found.std, [0.05 / 2**0.5, 0.5], rtol=0.3)
