"""Whether chains agree, and how many independent samples they are worth."""

from typing import NamedTuple

import numpy as np

from noansatz.data.arrays import Array


class Convergence(NamedTuple):
    """Over the quantities that are watched.

    Attributes:
        r_hat: The worst split R̂ of Gelman and Rubin.
        least, usual: The lowest and the median effective number of samples.
    """

    r_hat: float
    least: float
    usual: float


def ranked(values: Array, levels: list[float]) -> Array:
    """The samples nearest to quantiles, along the first axis. It is faster than `np.quantile`."""
    return np.sort(values.T)[:, np.rint(np.multiply(levels, len(values) - 1)).astype(int)].T


def convergence(values: Array) -> Convergence:
    """From (chains, samples, quantities) values; quantities that are held fixed do not count."""
    low, middle, high = ranked(values.reshape(-1, values.shape[2]), [0.16, 0.5, 0.84])
    size = np.minimum(abs(middle), np.ptp(middle) or np.inf)
    free = high - low > 1e-9 * size + 2e-15 * abs(middle) + 1e-200
    free &= ~np.isnan(values).any(axis=(0, 1))
    if not free.any():
        return Convergence(np.inf, 0.0, 0.0)
    # Clipping keeps one far sample from deciding the answer.
    scaled = np.clip((values[..., free] - middle[free]) / (high - low)[free], -2, 2)
    r_hat, effective = r_hat_and_effective_samples(scaled)
    return Convergence(float(r_hat.max()), float(effective.min()), float(np.median(effective)))


def r_hat_and_effective_samples(values: Array) -> tuple[Array, Array]:
    """Split R̂, and Geyer's initial monotone estimate, as in Vehtari et al. (2021)."""
    length = values.shape[1] // 2
    # With the samples along the last axis, the transforms read memory in order.
    halves = np.ascontiguousarray(values[:, : 2 * length].transpose(2, 0, 1))
    halves = halves.reshape(values.shape[2], -1, length)
    means = halves.mean(axis=2, keepdims=True)
    spectrum = np.fft.rfft(halves - means, 2 * length)
    power = (spectrum.real**2 + spectrum.imag**2).mean(axis=1)
    covariance = np.fft.irfft(power).T[:length] / length
    within = covariance[0] * length / (length - 1)
    overall = covariance[0] + means[..., 0].var(axis=1, ddof=1)
    correlation = 1 - (within - covariance) / overall
    pairs = correlation[0 : length - 1 : 2] + correlation[1:length:2]
    time = 2 * np.maximum(np.minimum.accumulate(pairs), 0).sum(axis=0) - 1
    return np.sqrt(overall / np.maximum(within, 1e-12)), halves[0].size / np.maximum(time, 1)
