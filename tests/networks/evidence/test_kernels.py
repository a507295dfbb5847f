from dataclasses import replace

import autograd
import autograd.numpy as anp
import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import least_squares

from noansatz.networks.evidence.activations import GAINS, initial_range, linearised
from noansatz.networks.evidence.coarsening import coarsened
from noansatz.networks.evidence.misfit import Misfit
from noansatz.networks.evidence.schedule import QUICKPROP, RPROP, Schedule
from noansatz.networks.evidence.training import expand, train

ACTIVATIONS = {"sigmoid": lambda u: 1 / (1 + anp.exp(-u)), "tanh": anp.tanh}


def network(weights, x, activation="sigmoid"):
    units = ACTIVATIONS[activation](anp.outer(x, weights[0:-1:3]) + weights[1:-1:3])
    return anp.dot(units, weights[2:-1:3]) + weights[-1]


def half_chi2(misfit, activation="sigmoid"):
    matrix, slopes = misfit.matrix.toarray(), misfit.by_parameter
    precision = np.eye(len(matrix))
    if slopes is not None:
        precision = np.linalg.inv(precision + slopes @ slopes.T)

    def value(weights):
        residuals = anp.dot(matrix, network(weights, misfit.x, activation)) - misfit.target
        return (anp.dot(residuals, anp.dot(precision, residuals)) + misfit.rest) / 2

    return value


def points(count=45):
    random = np.random.default_rng(count)
    x, error = random.uniform(-2, 2, count), random.uniform(0.05, 0.2, count)
    return Misfit.of_points(x, np.sin(2 * x) + error * random.standard_normal(count), error)


def mixed(count=45, rows=37):
    plain = points(count)
    mixing = sparse.random_array((rows, count), density=0.2, random_state=1, format="csr")
    return Misfit(plain.x, mixing @ plain.matrix, mixing @ plain.target, rest=3.0)


def shifted(misfit, parameters):
    slopes = np.random.default_rng(0).normal(1, 1, (len(misfit.target), parameters))
    return replace(misfit, by_parameter=slopes)


def starts(misfit, units, count):
    reach = initial_range(units, 1.0, misfit.x)
    return reach * np.random.default_rng(units).uniform(-1, 1, (count, len(reach)))


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("units", [1, 4])
@pytest.mark.parametrize(
    "misfit",
    [points(), mixed(), shifted(points(), 2), shifted(mixed(), 30)],
    ids=["points", "mixed", "few parameters", "many parameters"],
)
def test_gradient_and_hessian_agree_with_automatic_differentiation(misfit, units, activation):
    weights, reference = starts(misfit, units, 1)[0], half_chi2(misfit, activation)
    value, gradient, hessian = expand(misfit, GAINS[activation], weights)
    assert value == pytest.approx(reference(weights), rel=1e-12)
    np.testing.assert_allclose(gradient, autograd.grad(reference)(weights), 1e-10, 1e-9)
    np.testing.assert_allclose(hessian, autograd.hessian(reference)(weights), 1e-10, 1e-9)


@pytest.mark.parametrize("activation", ACTIVATIONS)
@pytest.mark.parametrize("order", [0, 1, 3])
def test_derivatives_in_x_and_their_gradients(activation, order):
    x, weights = np.linspace(-2, 2, 5), starts(points(), 3, 1)[0]

    def reference(weights, x):
        return network(weights, x, activation)

    for _ in range(order):
        reference = autograd.elementwise_grad(reference, 1)
    value, gradient = linearised(weights, GAINS[activation], x, order)
    np.testing.assert_allclose(value, reference(weights, x), atol=1e-11)
    np.testing.assert_allclose(gradient, autograd.jacobian(reference)(weights, x), atol=1e-10)


@pytest.mark.parametrize("separate", [False, True])
@pytest.mark.parametrize("misfit", [points(), mixed()], ids=["points", "mixed"])
def test_training_ends_at_a_minimum_with_the_papers_alpha_and_evidence(misfit, separate):
    schedule = Schedule(separate=separate, tolerance=1e-12)
    found = train(misfit, 1.0, starts(misfit, 2, 20), 1e-3, schedule)
    best = np.argmin(np.where(found.settled, found.error, np.inf))
    w, alphas, reference = found.weights[best], found.alphas[best], half_chi2(misfit)
    curvature = autograd.hessian(reference)(w) + np.diag(alphas)
    slope = autograd.grad(reference)(w) + alphas * w
    assert slope @ np.linalg.solve(curvature, slope) < 1e-9

    ratios, vectors = np.linalg.eigh(curvature / np.sqrt(np.outer(alphas, alphas)) - np.eye(7))
    group = np.array([0, 1, 2, 0, 1, 2, 2]) * separate
    gamma = np.bincount(group, vectors**2 @ np.where(ratios > 0, ratios / (1 + ratios), 0))
    np.testing.assert_allclose(found.gamma[best], gamma, rtol=1e-4)
    asked = np.minimum(gamma / np.bincount(group, w**2), schedule.largest_alpha)
    np.testing.assert_allclose(alphas, asked[group], rtol=2e-3)
    occam = np.log(alphas).sum() - np.linalg.slogdet(curvature)[1] - np.log(gamma / 2).sum()
    expected = -reference(w) - alphas @ w**2 / 2 + occam / 2
    assert found.log_evidence[best] == pytest.approx(expected, abs=1e-4)


def test_the_evidence_of_a_network_that_is_only_its_bias():
    # A tanh network at x = 0 with a strong prior is its bias alone: y = bias + noise.
    alpha, error = 400.0, np.array([0.1, 0.2, 0.15, 0.1])
    y = np.array([0.11, -0.05, 0.2, 0.12])
    misfit = Misfit.of_points(np.zeros(4), y, error)
    held = Schedule(smallest_alpha=alpha, largest_alpha=alpha, tolerance=1e-14)
    found = train(misfit, GAINS["tanh"], np.zeros((1, 4)), alpha, held)

    covariance = np.diag(error**2) + 1 / alpha
    exact = -(y @ np.linalg.solve(covariance, y) + np.linalg.slogdet(covariance)[1]) / 2
    # Output × offset is the one other term to second order, and has a Gaussian integral.
    pull = np.sum((found.weights[0, -1] - y) / error**2)
    exact -= np.log(1 - (pull / alpha) ** 2) / 2
    at_this_alpha = found.log_evidence[0] + np.log(found.gamma[0, 0] / 2) / 2
    assert at_this_alpha - np.log(error).sum() == pytest.approx(exact, abs=1e-8)


def test_the_evidence_agrees_with_the_integral_over_all_weights():
    x = np.linspace(-3, 3, 60)
    truth, alpha = np.array([2.0, 0.5, 1.5, -0.5]), 0.3
    y = network(truth, x) + 0.01 * np.random.default_rng(0).standard_normal(60)
    misfit = Misfit.of_points(x, y, np.full(60, 0.01))
    held = Schedule(smallest_alpha=alpha, largest_alpha=alpha, tolerance=1e-12)
    found = train(misfit, 1.0, truth[None], alpha, held)

    # Gauss–Hermite quadrature about this minimum; it converges to the integral for any scaling.
    root = np.linalg.cholesky(np.linalg.inv(expand(misfit, 1.0, found.weights[0])[2]))
    nodes, weights = np.polynomial.hermite_e.hermegauss(9)
    index = np.indices((9,) * 4).reshape(4, -1).T
    w = found.weights[0] + nodes[index] @ root.T
    values = w[:, [2]] / (1 + np.exp(-w[:, [0]] * x - w[:, [1]])) + w[:, [3]]
    error = np.sum(((values - y) / 0.01) ** 2, axis=1) / 2 + alpha * np.sum(w**2, axis=1) / 2
    integral = weights[index].prod(axis=1) @ np.exp(np.sum(nodes[index] ** 2, axis=1) / 2 - error)
    exact = np.log(integral * np.linalg.det(root) * (alpha / (2 * np.pi)) ** 2)
    at_this_alpha = found.log_evidence[0] + np.log(found.gamma[0, 0] / 2) / 2
    assert at_this_alpha == pytest.approx(exact, abs=1e-3)


def test_a_saddle_has_no_evidence():
    # With all weights zero, tanh units have no slope, but the data pull on their product.
    found = train(points(), GAINS["tanh"], np.zeros((1, 4)), 1e-3, Schedule(rounds=1))
    hessian = expand(points(), GAINS["tanh"], found.weights[0])[2]
    assert np.linalg.eigvalsh(hessian).min() < -found.alphas[0, 0]
    assert np.isnan(found.log_evidence[0])


def test_scipy_cannot_improve_the_minima():
    misfit = points()
    found = train(misfit, 1.0, starts(misfit, 3, 10), 1e-3, Schedule())
    assert found.settled.all()
    for w, alphas, error in zip(found.weights, found.alphas, found.error, strict=True):

        def residuals(w, alphas=alphas):
            return np.r_[misfit.residuals(w, 1.0).value, np.sqrt(alphas) * w]

        assert least_squares(residuals, w).cost == pytest.approx(error, abs=1e-4)


@pytest.mark.parametrize("optimiser", [RPROP, QUICKPROP])
def test_rprop_and_quickprop_reach_the_same_minimum_on_their_own(optimiser):
    misfit = points()
    initial = starts(misfit, 2, 32)
    expected = train(misfit, 1.0, initial, 1e-3, Schedule()).error.min()
    found = train(misfit, 1.0, initial, 1e-3, Schedule(optimiser, rounds=4000))
    assert np.sort(found.error)[2] == pytest.approx(expected, abs=0.1)


@pytest.mark.parametrize("schedule", [Schedule(), Schedule(separate=True), Schedule(RPROP)])
def test_a_start_does_not_depend_on_its_company(schedule):
    misfit = points()
    initial = starts(misfit, 4, 21)
    together = train(misfit, 1.0, initial, 1e-3, schedule)
    for chosen in ([13], np.arange(21)[::-2]):
        apart = train(misfit, 1.0, initial[chosen], 1e-3, schedule)
        for one, other in zip(apart, together, strict=True):
            np.testing.assert_array_equal(one, other[chosen])


@pytest.mark.parametrize(
    "misfit",
    [points(1500), mixed(400, 300), shifted(points(400), 3), shifted(mixed(400, 300), 3)],
    ids=["points", "mixed", "points with parameters", "mixed with parameters"],
)
def test_a_coarse_misfit_is_small_and_agrees_for_smooth_networks(misfit):
    coarse = coarsened(misfit, 12, misfit.x)
    assert max(coarse.matrix.shape) <= 72
    assert coarse.pointwise == misfit.pointwise
    for weights in starts(misfit, 3, 5):
        exact = half_chi2(misfit)(weights)
        assert half_chi2(coarse)(weights) == pytest.approx(exact, rel=1e-6)


def test_repeated_x_are_merged_exactly_and_small_tables_are_left_alone():
    x = np.repeat([0.0, 1.0, 2.0], 50)
    misfit = Misfit.of_points(x, np.cos(np.arange(150)), np.linspace(0.1, 1, 150))
    coarse, weights = coarsened(misfit, 12, x), np.array([30.0, -20, 1, 0])
    assert len(coarse.x) == 3
    assert half_chi2(coarse)(weights) == pytest.approx(half_chi2(misfit)(weights), rel=1e-12)
    small = points()
    assert coarsened(small, 12, small.x) is small
