import numba
import numpy as np

from noansatz.networks.lanes import any_lane, load, spread, store, total, where
from noansatz.networks.padding import WIDTH, aligned_zeros, padded


@numba.njit
def apply_all(x, out):
    running = spread(0.0)
    for i in range(0, len(x), WIDTH):
        value = load(x, i)
        store(out, (0, i), np.exp(value))
        store(out, (1, i), np.cos(value))
        store(out, (2, i), where((value > 1) & (value <= 90), np.sqrt(abs(value)), -value / 2))
        running += value * value
    return total(running), any_lane(running < 0)


def test_lanes_compute_what_numpy_does():
    x = np.random.default_rng(0).uniform(-250, 250, 8000)
    out = np.empty((3, len(x)))
    squares, negative = apply_all(x, out)
    np.testing.assert_allclose(out[0], np.exp(x), rtol=1e-15)
    np.testing.assert_allclose(out[1], np.cos(x), atol=1e-13)
    np.testing.assert_array_equal(out[2], np.where((x > 1) & (x <= 90), abs(x) ** 0.5, -x / 2))
    np.testing.assert_allclose(squares, x @ x)
    assert not negative


def test_padded_arrays_are_aligned_whole_lanes():
    assert aligned_zeros(3, 8).ctypes.data % 64 == 0
    assert padded(np.ones((2, 9))).tolist() == [[1] * 9 + [0] * 7] * 2
