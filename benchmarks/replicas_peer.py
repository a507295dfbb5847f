"""The same replicas in JAX with Optax: single precision, `jit`, and `vmap` over the replicas."""

from functools import partial
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import optax

STRIDE = 25


class Task(NamedTuple):
    """residuals = matrix @ state + offset, whitened; a vector stands for a diagonal matrix.

    The state is centres + sizes × the network's outputs, function after function.
    """

    inputs: np.ndarray
    centres: np.ndarray
    sizes: np.ndarray
    matrix: np.ndarray
    offset: np.ndarray


def _residuals(task, layers, sites_last):
    values = task.inputs if sites_last else task.inputs.T
    for depth, (weights, bias) in enumerate(layers):
        values = jnp.tanh(values) if depth else values
        values = weights @ values + bias[:, None] if sites_last else values @ weights.T + bias
    state = (task.centres + task.sizes * (values if sites_last else values.T)).ravel()
    return (task.matrix * state if task.matrix.ndim == 1 else task.matrix @ state) + task.offset


def _optimiser(rate):
    return optax.lbfgs(memory_size=16) if rate is None else optax.adam(rate, b2=0.99)


@partial(jax.jit, static_argnames="sites_last")
def _stride(task, layers, memory, training, validation, rate, sites_last):
    optimiser = _optimiser(rate)

    def chi2(layers, targets):
        return jnp.sum((_residuals(task, layers, sites_last) - targets) ** 2)

    def update(layers, memory, targets):
        loss = partial(chi2, targets=targets)
        if rate is None:
            value, grad = optax.value_and_grad_from_state(loss)(layers, state=memory)
            extra = {"value": value, "grad": grad, "value_fn": loss}
        else:
            grad, extra = jax.grad(loss)(layers), {}
        updates, memory = optimiser.update(grad, memory, layers, **extra)
        return optax.apply_updates(layers, updates), memory

    def epoch(carried, _):
        return jax.vmap(update)(*carried, training), None

    (layers, memory), _ = jax.lax.scan(epoch, (layers, memory), length=STRIDE)
    return layers, memory, jax.vmap(chi2)(layers, validation)


def validation_chi2(task, layers, training, validation, rate, sites_last):
    """Yields each replica's validation χ² after every stride of epochs: Adam, or L-BFGS if no rate."""
    task, layers, training, validation = jax.tree.map(
        lambda array: jnp.asarray(array, jnp.float32), (task, layers, training, validation)
    )
    memory = jax.vmap(_optimiser(rate).init)(layers)
    while True:
        layers, memory, chi2 = _stride(task, layers, memory, training, validation, rate, sites_last)
        yield np.asarray(chi2, float)
