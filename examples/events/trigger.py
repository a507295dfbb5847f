"""A trigger that may pass one background event in a hundred, on simulated events.

The signal has missing momentum and starts at the nominal vertex. The background is beam gas: its
momentum balances, but for a tail, and it starts anywhere along the pipe.
"""

import numpy as np

from noansatz.events import Classifier, Network, Scores

REJECTION = 0.99


def simulate(count, seed):
    """Missing momentum, transverse energy, tracks, vertex and forward share; and the labels."""
    random = np.random.default_rng(seed)
    is_signal = random.random(count) < 0.3
    energy = random.lognormal(np.where(is_signal, 3.0, 2.5), 0.6)
    imbalance = random.beta(np.where(is_signal, 5, 1.5), np.where(is_signal, 2, 3.5))
    missing = abs(energy * imbalance + random.normal(0, 0.7 * energy**0.5))
    tracks = random.poisson(np.where(is_signal, 0.25, 0.4) * energy)
    vertex = random.normal(np.where(is_signal, 0, -25), np.where(is_signal, 12, 45))
    vertex[tracks < 2] = np.nan
    forward = random.beta(np.where(is_signal, 2, 3), np.where(is_signal, 4, 3))
    return np.column_stack([missing, energy, tracks, vertex, forward]), is_signal


training = simulate(20_000, 0)
# The threshold is set on one sample, and what it passes is measured on another.
(tuning_x, tuning_y), (test_x, test_y) = simulate(50_000, 1), simulate(50_000, 2)
methods = {name: name for name in ("cuts", "c45", "likelihood", "knn")}
methods["network"] = Network(hidden=12, activation="relu", members=1)  # Small enough for hardware.

print(f"{'':12}{'efficiency':>18}{'background passed':>20}{'gain over cuts':>18}")
efficiencies = {}
for name, method in methods.items():
    model = Classifier(method).fit(*training)
    cut = Scores(model.scores(tuning_x), tuning_y).cut(REJECTION)
    test = Scores(model.scores(test_x), test_y)
    signal, background = test.passing(cut)
    efficiencies[name] = test.efficiency(REJECTION)
    gain = efficiencies[name] - efficiencies["cuts"] if name != "cuts" else ""
    print(f"{name:12}{signal!s:>18}{background!s:>20}{gain!s:>18}")
model.export("trigger.onnx")
print(f"Wrote trigger.onnx. Accept events with score ≥ {cut:.4f}.")
