"""The evidence method's procedure, written for SciPy and for JAX.

Both follow the paper: rounds of at most 20 Levenberg–Marquardt iterations, each followed by the
exact Hessian and a new α, until the weights and α have settled to noansatz's tolerances. Each
returns S and ln evidence. They have none of its shortcuts, which docs/evidence.md lists.
"""

from functools import cache

import numpy as np
from scipy.optimize import least_squares
from scipy.special import expit

ITERATIONS, ROUNDS = 20, 50
INITIAL_ALPHA, LARGEST_ALPHA, ALPHA_TOLERANCE = 1e-3, 1.0, 1e-3
ERROR_TOLERANCE, EIGENVALUE_CUT = 1e-6, 1e-6


def _by_kind(weights):
    """All slopes, then all offsets, then the outputs and the bias: contiguous slices are faster."""
    hidden = weights[:, :-1]
    return np.hstack([hidden[:, 0::3], hidden[:, 1::3], hidden[:, 2::3], weights[:, -1:]])


def _second_order(xp, x, pull, unit, output):
    """Σ r ∇∇r as (3 M, 3 M), from the (M, n) units."""
    first = unit * (1 - unit) * pull
    powers = xp.stack([x * x, x, xp.ones_like(x)], axis=1)
    aa, ab, bb = map(xp.diag, (first * (1 - 2 * unit) @ powers).T * output)
    av, bv = map(xp.diag, (first @ powers[:, 1:]).T)
    return xp.block([[aa, ab, av], [ab, bb, bv], [av, bv, 0 * aa]])


def _reestimate(xp, eigenvalues, weights, alpha, error):
    """The next α, and the ln evidence at this one."""
    gamma = xp.sum(xp.where(eigenvalues > EIGENVALUE_CUT, eigenvalues / (eigenvalues + alpha), 0))
    volume = xp.sum(xp.log1p(xp.where(eigenvalues > -alpha, eigenvalues / alpha, xp.nan)))
    log_evidence = -error - volume / 2 - xp.log(xp.maximum(gamma, 0.1) / 2) / 2
    return xp.clip(gamma / (weights @ weights), 1e-12, LARGEST_ALPHA), log_evidence


class _Residuals:
    """The data's residuals and √α w. The Jacobian reuses their units, and its own memory."""

    def __init__(self, x, y, error, units):
        self.x, self.precision, self.target, self.units = x, 1 / error, y / error, units
        self.transposed = np.zeros((3 * units + 1, len(x) + 3 * units + 1))
        self.transposed[-1, : len(x)] = self.precision
        self.seen = None

    def set_alpha(self, alpha):
        self.root = np.sqrt(alpha)
        np.fill_diagonal(self.transposed[:, len(self.x) :], self.root)

    def __call__(self, w):
        m = self.units
        self.seen, self.unit = w.tobytes(), expit(w[:m, None] * self.x + w[m : 2 * m, None])
        values = w[2 * m : -1] @ self.unit + w[-1]
        return np.concatenate([values * self.precision - self.target, self.root * w])

    def jacobian(self, w):
        if w.tobytes() != self.seen:
            self(w)
        m, rows = self.units, self.transposed[:, : len(self.x)]
        np.multiply(self.unit, self.precision, out=rows[2 * m : -1])
        np.multiply(rows[2 * m : -1] * (1 - self.unit), w[2 * m : -1, None], out=rows[m : 2 * m])
        np.multiply(rows[m : 2 * m], self.x, out=rows[:m])
        return self.transposed.T


def _scipy_start(residuals, w):
    alpha, points, error = INITIAL_ALPHA, len(residuals.x), len(residuals.x)
    for _ in range(ROUNDS):
        residuals.set_alpha(alpha)
        # MINPACK is the fastest of SciPy's methods here, and needs fewest steps unscaled.
        found = least_squares(
            residuals,
            w,
            residuals.jacobian,
            method="lm",
            x_scale=1.0,
            ftol=max(ERROR_TOLERANCE / error, 1e-14),
            max_nfev=ITERATIONS + 1,
        )
        w, error = found.x, found.cost
        jacobian = residuals.jacobian(w)[:points]
        hessian = jacobian.T @ jacobian
        pull, output = found.fun[:points] * residuals.precision, w[2 * residuals.units : -1]
        hessian[:-1, :-1] += _second_order(np, residuals.x, pull, residuals.unit, output)
        following, log_evidence = _reestimate(np, np.linalg.eigvalsh(hessian), w, alpha, error)
        if found.status > 0 and abs(following / alpha - 1) < ALPHA_TOLERANCE:
            break
        alpha = following
    return error, log_evidence


def with_scipy(x, y, error, initial):
    """`least_squares` with an analytic Jacobian, one start after another."""
    residuals = _Residuals(x, y, error, initial.shape[1] // 3)
    return np.transpose([_scipy_start(residuals, w) for w in _by_kind(initial)])


@cache
def _jax_round():
    import jax

    jax.config.update("jax_enable_x64", True)
    import jax.numpy as jnp
    from jax.scipy.linalg import cho_factor, cho_solve

    def one_round(x, y, precision, w, alpha, damping):
        m, identity = len(w) // 3, jnp.eye(len(w))

        def expand(w):
            unit = jax.nn.sigmoid(w[:m, None] * x + w[m : 2 * m, None])
            residual = (jnp.sum(w[2 * m : -1, None] * unit, axis=0) + w[-1] - y) * precision
            by_offset = w[2 * m : -1, None] * unit * (1 - unit)
            rows = jnp.vstack([by_offset * x, by_offset, unit, jnp.ones_like(x)]) * precision
            error = (residual @ residual + alpha * w @ w) / 2
            return (w, error, rows @ residual + alpha * w, rows @ rows.T), unit, residual

        def iterate(state):
            count, _, damping, kept = state
            w, error, slope, curvature = kept
            step = -cho_solve(cho_factor(curvature + (alpha + damping) * identity), slope)
            predicted = step @ (damping * step - slope) / 2
            trial = expand(w + step)[0]
            ratio = (error - trial[1]) / predicted
            change = jnp.where(ratio > 0, jnp.maximum(1 - (2 * ratio - 1) ** 3, 1 / 3), 4)
            kept = jax.tree.map(lambda new, old: jnp.where(ratio > 0, new, old), trial, kept)
            small = predicted < ERROR_TOLERANCE + 1e-14 * error
            arrived = small & ((damping < alpha) | (change > 0.5))
            return count + 1, arrived, damping * jnp.where(arrived, 0.25, change), kept

        kept = expand(w)[0]
        stiffest = jnp.diag(kept[3]).max()
        damping = jnp.where(damping > 0, jnp.maximum(damping, 1e-15 * stiffest), 1e-3 * stiffest)
        _, arrived, damping, kept = jax.lax.while_loop(
            lambda state: (state[0] < ITERATIONS) & ~state[1], iterate, (0, False, damping, kept)
        )
        (w, error, _, curvature), unit, residual = expand(kept[0])
        second = _second_order(jnp, x, residual * precision, unit, w[2 * m : -1])
        eigenvalues = jnp.linalg.eigvalsh(curvature.at[:-1, :-1].add(second))
        following, log_evidence = _reestimate(jnp, eigenvalues, w, alpha, error)
        settled = arrived & (abs(following / alpha - 1) < ALPHA_TOLERANCE)
        return w, following, damping, error, log_evidence, settled

    return jax.jit(jax.vmap(one_round, (None, None, None, 0, 0, 0)))


def with_jax(x, y, error, initial, batches=(32, 4)):
    """`jit` and `vmap` in float64. Settled starts leave the batches, so none waits for long."""
    one_round, count = _jax_round(), len(initial)
    state = [_by_kind(initial), np.full(count, INITIAL_ALPHA), *np.zeros((4, count))]
    precision = 1 / error
    for _ in range(ROUNDS):
        waiting = np.flatnonzero(state[-1] == 0)
        while len(waiting):
            batch = next((size for size in batches if size <= 1.3 * len(waiting)), batches[-1])
            taken, waiting = np.resize(waiting[:batch], batch), waiting[batch:]
            results = one_round(x, y, precision, *(part[taken] for part in state[:3]))
            for part, result in zip(state, results, strict=True):
                part[taken] = result
    return np.array(state[3:5])
