from types import SimpleNamespace

import numpy as np
import pytest


def _toy(count, seed=0):
    """Gaussian classes of unlike width, with the exact log odds of signal for equal numbers."""
    random = np.random.default_rng(seed)
    y = random.random(count) < 0.5
    x = random.normal(size=(count, 3))
    x[y] = x[y] * [1, 0.5, 1] + [1.2, 0, 0]
    log_odds = 1.2 * x[:, 0] - 0.72 - 1.5 * x[:, 1] ** 2 + np.log(2)
    return SimpleNamespace(x=x, y=y, log_odds=log_odds)


@pytest.fixture(scope="session")
def toy():
    return _toy


def _halves(x, y, w):
    order = np.random.default_rng(0).permutation(len(y))
    return [SimpleNamespace(x=x[r], y=y[r], w=w[r]) for r in np.split(order, [len(y) // 2])]


@pytest.fixture(scope="session")
def magic(outside_data):
    from noansatz.events import read_events

    events = read_events(outside_data / "events/magic/magic04.data", label="c11")
    return _halves(events.x, events.y, events.weights)


@pytest.fixture(scope="session")
def atlas_files(outside_data):
    folder = outside_data / "events/higgsml"
    return {"signal": folder / "train_sml_sig.csv", "background": folder / "train_sml_bg.csv"}


@pytest.fixture(scope="session")
def atlas(atlas_files):
    from noansatz.events import read_events

    events = read_events(**atlas_files, inputs=["DER_*", "PRI_*"], weight="KaggleWeight")
    return _halves(events.x, events.y, events.weights)
