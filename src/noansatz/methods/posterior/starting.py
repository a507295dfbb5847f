"""Chains that are ready to sample. Some models take more than one warm-up."""

from typing import NamedTuple

import numpy as np

from noansatz.data.arrays import Array
from noansatz.methods.normalising import Divisors, divided
from noansatz.methods.posterior.blurring import with_spare_units
from noansatz.methods.posterior.chains import Chains
from noansatz.methods.posterior.confounding import never_flat
from noansatz.methods.posterior.own_factors import curved_factors, loose_factors
from noansatz.methods.posterior.preparation import Prepared
from noansatz.methods.posterior.sampling import merged
from noansatz.methods.posterior.warm_up import WarmUp
from noansatz.methods.running import Runner
from noansatz.methods.scanning import better_starts
from noansatz.networks.posterior.arrays import Prior, Record
from noansatz.networks.posterior.workspace import first_position

_MOST_UNITS = 60
# Where a parameter and a function explain a feature about equally well, it is the parameter's.
_HEAD_START = 3.0


class Start(NamedTuple):
    """The state after a warm-up. The samples of some functions will need their `divisors`."""

    warm: WarmUp
    chains: Chains
    late: Record
    divisors: Divisors

    @property
    def score(self) -> float:
        return float(np.quantile(np.nan_to_num(self.late.scores, nan=-1e300, neginf=-1e300), 0.75))


def started(prepared: Prepared, usual: Prior, count: int, seed: int, runner: Runner) -> Start:
    breadth = max(len(prepared.problem.functions), 1)

    def warmed(divisors: Divisors, known: Array | None = None) -> Start:
        warm = WarmUp(prepared._replace(problem=divided(prepared.problem, divisors)), known)
        most_units = _MOST_UNITS * breadth + len(warm.model.stiff_rows)
        prior = never_flat(usual) if warm.hidden else usual
        prior = with_spare_units(prior, breadth) if warm.is_blurred else prior
        position = first_position(warm.model, prior, most_units, len(prepared.noises))
        chains = Chains(position, count, prior, seed, runner)
        return Start(warm, chains, merged(warm.run(chains, breadth)), divisors)

    start = warmed(curved_factors(prepared.problem))
    for state in better_starts(start.warm.problem, start.warm.state):
        other = warmed(start.divisors, state)
        start = other if other.score + _HEAD_START > start.score else start
    if not start.divisors:
        divisors = loose_factors(start.warm.problem, start.warm.state, start.late.values)
        start = warmed(divisors, start.warm.state) if divisors else start
    return start
