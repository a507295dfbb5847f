"""One replica's pseudo-data, and their split into training and validation.

Both are made on independent residuals, so they carry every correlation of the data.
"""

from typing import Literal, NamedTuple

import numpy as np

from noansatz.data.arrays import Array
from noansatz.methods.replicas.objective import Objective
from noansatz.methods.replicas.options import Replicas
from noansatz.networks.deep.loss import Part

FEW_POINTS = 20
_USUAL_FRACTION = 0.25


class Split(NamedTuple):
    """How validation data are made, and the fraction of the information that they take.

    "points" keeps whole rows back. "thinned" splits every row in two. "mirror" validates on the
    data with the replica's noise reversed, which is independent of what it trains on.
    """

    kind: Literal["none", "points", "thinned", "mirror"]
    fraction: float
    fluctuate: bool

    @property
    def shares(self) -> Array:
        """The weights that training and validation give to the data."""
        return np.array([1 - self.fraction, self.fraction]) if self.fraction else np.ones(2)

    @property
    def validated(self) -> float:
        """The part of the data that validation sees."""
        return 1.0 if self.kind == "mirror" else self.fraction


def choose_split(options: Replicas, objective: Objective, errors_known: bool) -> Split:
    """Only whole rows can be kept back where the errors are unknown."""
    if options.validation == 0:
        return Split("none", 0.0, options.fluctuate)
    if options.validation == "mirror" and errors_known and options.fluctuate:
        return Split("mirror", 0.0, options.fluctuate)
    fraction = _USUAL_FRACTION if options.validation == "mirror" else float(options.validation)
    rows = np.count_nonzero(objective.sets >= 0)
    thin = errors_known and (rows < objective.points or rows < FEW_POINTS)
    return Split("thinned" if thin else "points", fraction, options.fluctuate)


def split(objective: Objective, how: Split, random: np.random.Generator) -> tuple[Part, Part]:
    """The training and the validation part, with (rows,) arrays."""
    kind, fraction, fluctuate = how
    sets, exact = objective.sets.copy(), objective.exact
    set_aside = objective.points - np.count_nonzero(sets >= 0)
    rest = np.array(objective.leftover + set_aside * fluctuate)
    # The centres of the priors fluctuate too: only then do replicas sample a posterior.
    targets = random.standard_normal(len(sets)) * fluctuate
    targets[exact.rows[exact.rows < 0]] = 0
    whole, penalties = np.ones(len(sets)), np.zeros(len(sets))
    whole[exact.rows] = penalties[exact.rows] = exact.weights
    end = len(sets) - np.count_nonzero(exact.rows < 0)
    for anchor in reversed(objective.anchors):
        rows = slice(end - anchor.prediction.size, end)
        targets[rows], penalties[rows] = anchor.draw(random), 1
        end = rows.start
    sets[exact.rows] = -1
    if kind == "none":
        return Part(whole, targets, rest), Part(whole, targets, rest)
    if kind == "points":
        back = _kept_back(sets, random, fraction)
        return Part(whole - back, targets, rest), Part(penalties + back, targets, rest)
    is_data = sets >= 0
    scatter = objective.leftover / set_aside if set_aside >= FEW_POINTS else 1.0
    if kind == "mirror":
        mirrored = np.where(is_data, -scatter * targets, targets)
        return Part(whole, targets, rest), Part(penalties + is_data, mirrored, rest)
    # Data thinning: z + aη and z − η/a are independent, like two parts of a longer measurement.
    variance = fluctuate + scatter
    noise = random.standard_normal(len(sets)) * np.sqrt(variance) * is_data
    odds = np.sqrt(fraction / (1 - fraction))
    # These constants give each part the mean χ² of that share of the points.
    rests = np.maximum(how.shares * rest - (1 - how.shares) * variance * is_data.sum(), 0)
    training = Part(whole - fraction * is_data, targets + odds * noise, rests[0])
    return training, Part(penalties + fraction * is_data, targets - noise / odds, rests[1])


def _kept_back(sets: Array, random: np.random.Generator, fraction: float) -> Array:
    """The same fraction of each data set, rounded at random; a lone point always trains."""
    kept_back = np.zeros(len(sets), bool)
    for number in range(sets.max() + 1):
        rows = random.permutation(np.flatnonzero(sets == number))
        kept_back[rows[: min(int(fraction * len(rows) + random.random()), len(rows) - 1)]] = True
    return kept_back
