"""One photon, or two in the same frame? Learnt, against the classical rule of patterns."""

import ccd
import numpy as np

from noansatz.events import Classifier, Scores


def simulate(count, seed):
    """(frames, 3, 3) pixels, and whether a single photon made them."""
    random = np.random.default_rng(seed)
    is_single = random.random(count) < 0.5
    charge = ccd.charges(random, *ccd.photon(random, count))
    places, electrons = ccd.photon(random, count)
    charge += ccd.charges(random, 2 * places, electrons * ~is_single)
    return ccd.read_out(random, charge), is_single


def has_valid_pattern(pixels):
    """Pixels above threshold fit in 2 × 2, with the weakest opposite the strongest."""
    lit = pixels > 4 * ccd.NOISE
    is_valid = np.zeros(len(pixels), bool)
    for row, column in np.ndindex(2, 2):
        block = (pixels * lit)[:, row : row + 2, column : column + 2].reshape(-1, 4)
        opposite = block[np.arange(len(block)), 3 - block.argmax(axis=1)]
        holds_all = (block > 0).sum(axis=1) == lit.sum(axis=(1, 2))
        is_valid |= holds_all & (opposite == block.min(axis=1))
    return is_valid


def inputs(pixels):
    """Mirrored so that the charge leans one way, since the detector has those symmetries."""
    for axis in (1, 2):
        leans_back = pixels.take(0, axis).sum(axis=1) > pixels.take(2, axis).sum(axis=1)
        pixels = np.where(leans_back[:, None, None], np.flip(pixels, axis), pixels)
    return np.column_stack([pixels.reshape(-1, 9), pixels.sum(axis=(1, 2))])


(train, train_y), (test, test_y) = simulate(10_000, 0), simulate(20_000, 1)
kept, missed = Scores(has_valid_pattern(test), test_y).passing(1)
print(f"The pattern rule keeps {kept} of single photons and rejects {1 - missed} of pile-up.")
print("At that efficiency:")
for method in ("likelihood", "knn", "c45", "blend"):
    scores = Classifier(method).fit(inputs(train), train_y).scores(inputs(test))
    print(f"  {method:12} rejects {Scores(scores, test_y).rejection(kept.value)}")
