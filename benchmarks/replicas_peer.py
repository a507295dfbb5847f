"""The same replicas in JAX with Optax: single precision, `jit`, and `vmap` over the replicas."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

STRIDE = 25
LINE_SEARCHES = {
    "L-BFGS, zoom": optax.scale_by_zoom_linesearch(20, initial_guess_strategy="one"),
    "L-BFGS, backtracking": optax.scale_by_backtracking_linesearch(
        20, decrease_factor=0.5, store_grad=True
    ),
}
OPTIMISERS = (*LINE_SEARCHES, 0.01, 0.03, 0.003)
"""A number is Adam's rate."""


class Task(NamedTuple):
    """residuals = matrix @ state + offset, whitened; a vector stands for a diagonal matrix.

    The state is centres + sizes × the network's outputs, function after function.
    """

    inputs: np.ndarray
    centres: np.ndarray
    sizes: np.ndarray
    matrix: np.ndarray
    offset: np.ndarray

    def residuals(self, outputs, _):
        state = (self.centres + self.sizes * outputs).ravel()
        return (self.matrix * state if self.matrix.ndim == 1 else self.matrix @ state) + self.offset


def outputs_of(task, layers, sites_last):
    values = task.inputs if sites_last else task.inputs.T
    for depth, (weights, bias) in enumerate(layers):
        values = jnp.tanh(values) if depth else values
        values = weights @ values + bias[:, None] if sites_last else values @ weights.T + bias
    return values if sites_last else values.T


def _optimiser(search, rate):
    if search is None:
        return optax.adam(rate, b2=0.99)
    return optax.lbfgs(memory_size=16, linesearch=LINE_SEARCHES[search])


@partial(jax.jit, static_argnames=("search", "sites_last"))
def _stride(task, layers, memory, own, training, validation, rate, search, sites_last):
    optimiser = _optimiser(search, rate)

    def chi2(layers, own, targets):
        return jnp.sum((task.residuals(outputs_of(task, layers, sites_last), own) - targets) ** 2)

    def update(layers, memory, own, targets):
        loss = partial(chi2, own=own, targets=targets)
        if search:
            value, grad = optax.value_and_grad_from_state(loss)(layers, state=memory)
            extra = {"value": value, "grad": grad, "value_fn": loss}
        else:
            grad, extra = jax.grad(loss)(layers), {}
        updates, memory = optimiser.update(grad, memory, layers, **extra)
        return optax.apply_updates(layers, updates), memory

    def epoch(carried, _):
        return jax.vmap(update)(*carried, own, training), None

    (layers, memory), _ = jax.lax.scan(epoch, (layers, memory), length=10 if search else STRIDE)
    return layers, memory, jax.vmap(chi2)(layers, own, validation)


def validation_chi2(task, layers, own, training, validation, optimiser, sites_last):
    """Yields the replicas' validation χ² after each stride; `own` is what else differs in them."""
    task, layers, *fixed = jax.tree.map(jnp.asarray, (task, layers, own, training, validation))
    search, rate = (optimiser, 0.0) if optimiser in LINE_SEARCHES else (None, optimiser)
    memory = jax.vmap(_optimiser(search, rate).init)(layers)
    while True:
        layers, memory, chi2 = _stride(task, layers, memory, *fixed, rate, search, sites_last)
        yield np.asarray(chi2, float)
