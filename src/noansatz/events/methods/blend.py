"""The default method."""

import numpy as np
from scipy.optimize import minimize_scalar

from noansatz.data.arrays import Array
from noansatz.events.methods.base import Learnt, Method, count, method
from noansatz.events.methods.boosting import MANY_EVENTS, Boosting
from noansatz.events.methods.networks import Network
from noansatz.events.methods.training import Training
from noansatz.events.stages.base import Sum

# A held-out score is one network's, so it understates the committee: hence more than a half.
_USUAL_SHARE, _SHARE_SPREAD = 0.65, 0.1


@method
class Blend(Method):
    """Networks and boosted trees, mixed in the shares that do best on events held out.

    Attributes:
        members: The number of networks.
        leaves: Of each tree; by default they grow with the number of events.
    """

    members: int = count(8)
    leaves: int | None = count(None)

    complexity = "leaves", (2, 4, 8, 16, 32, 64)

    def _trees(self, events: Training) -> Learnt:
        sharp = Boosting(leaves=self.leaves).grow(events)
        if len(events) > MANY_EVENTS or sharp.held_out is None:
            return sharp
        smooth = Boosting(leaves=self.leaves, thresholds="random").grow(events)
        stage = Sum((sharp.stage, smooth.stage), np.full(2, 0.5))
        count = sharp.facts["trees"] + smooth.facts["trees"]
        return Learnt(stage, (sharp.held_out + smooth.held_out) / 2, {"trees": count})

    def learn(self, events: Training) -> Learnt:
        networks = Network(members=max(self.members, 2)).learn(events)
        trees = self._trees(events)
        share, held_out = _USUAL_SHARE, networks.held_out
        if networks.held_out is not None and trees.held_out is not None:
            share = _best_share(events, networks.held_out, trees.held_out)
            held_out = share * networks.held_out + (1 - share) * trees.held_out
        stage = Sum((networks.stage, trees.stage), np.array([share, 1 - share]))
        return Learnt(stage, held_out, {**networks.facts, **trees.facts, "network_share": share})


def _best_share(events: Training, networks: Array, trees: Array) -> float:
    rows = np.flatnonzero(np.isfinite(networks + trees))
    networks, trees, y, w = (a[rows] for a in (networks, trees, events.y, events.counted_weights))

    def cost(share: float) -> float:
        misfit = w @ events.loss.value(share * networks + (1 - share) * trees, y)
        if not events.is_binary:  # The noise is unknown.
            misfit = w.sum() / 2 * np.log(misfit + 1e-300)
        return float(misfit + 0.5 * ((share - _USUAL_SHARE) / _SHARE_SPREAD) ** 2)

    return float(minimize_scalar(cost, bounds=(0, 1), method="bounded").x)
