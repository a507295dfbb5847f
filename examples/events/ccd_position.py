"""Where in its pixel did a photon land? Learnt, against the centre of mass and its corrections."""

import ccd
import numpy as np

from noansatz.events import Regressor, Residuals


def simulate(count, seed):
    random = np.random.default_rng(seed)
    places, electrons = ccd.photon(random, count)
    return ccd.read_out(random, ccd.charges(random, places, electrons)), places[:, 0]


def centre_of_mass(pixels):
    return pixels.sum(axis=1) @ [-ccd.PIXEL, 0, ccd.PIXEL] / pixels.sum(axis=(1, 2))


def eta(pixels):
    """The signed share of the charge that the fuller neighbouring column has."""
    left, middle, right = pixels.sum(axis=1).T
    neighbour = np.maximum(left, right)
    return np.sign(right - left) * neighbour.clip(0) / (middle + neighbour)


def corrected_centre(pixels):
    """The centre of mass plus its mean error there, from the simulation."""
    centres = centre_of_mass(train)
    groups = np.array_split(np.argsort(centres), 60)
    means = np.transpose([(centres[rows].mean(), train_x[rows].mean()) for rows in groups])
    return np.interp(centre_of_mass(pixels), *means)


def by_eta(pixels):
    """Photons light the pixel evenly, so the distribution of η is the map. It needs no truth."""
    return ccd.PIXEL * (np.searchsorted(np.sort(eta(train)), eta(pixels)) / len(train) - 0.5)


def inputs(pixels):
    total = pixels.sum(axis=(1, 2))[:, None]
    return np.hstack([pixels.sum(axis=1)[:, ::2] / total, pixels.reshape(-1, 9) / total, total])


(train, train_x), (test, test_x) = simulate(10_000, 0), simulate(20_000, 1)
estimates = {"centre of mass": centre_of_mass(test), "corrected": corrected_centre(test)}
estimates["η"] = by_eta(test)
for method in ("knn", "network"):
    estimates[method] = Regressor(method).fit(inputs(train), train_x).predict(inputs(test))

errors = {name: Residuals(x, test_x).rmse() for name, x in estimates.items()}
print(f"{'':16}{'RMSE, µm':>16}{'above the network':>20}")
for name, error in errors.items():
    print(f"{name:16}{error!s:>16}{error - errors['network'] if name != 'network' else ''!s:>20}")
print("\nThe network, across the pixel:")
for one in Residuals(estimates["network"], test_x).binned(np.linspace(-37.5, 37.5, 6)):
    print(f"  {one.low:5.1f} to {one.high:5.1f} µm: bias {one.bias}, resolution {one.resolution}")
