"""A simulated X-ray CCD. Lengths are in µm, and charges in electrons."""

import numpy as np
from scipy.special import ndtr

PIXEL, NOISE = 75.0, 5.0
EDGES = PIXEL * (np.arange(4) - 1.5)


def charges(random, places, electrons):
    """(photons, 3, 3) charges of Gaussian clouds, which are wider the further they drift."""
    width = random.uniform(9, 16, (len(places), 1, 1))
    across, down = np.diff(ndtr((EDGES - places[:, :, None]) / width)).transpose(1, 0, 2)
    return random.poisson(electrons[:, None, None] * down[:, :, None] * across[:, None, :])


def photon(random, count):
    """Places in the central pixel, and the electrons of 1 to 6 keV, with soft photons commoner."""
    return random.uniform(-PIXEL / 2, PIXEL / 2, (count, 2)), 275 * 6 ** random.random(count)


def read_out(random, charge):
    return charge + random.normal(0, NOISE, charge.shape)
