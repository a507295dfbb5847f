"""Networks: committees trained by descent, and one with a posterior."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from itertools import cycle
from typing import Any, NamedTuple

import numpy as np

from noansatz.data.arrays import Array, whole_number
from noansatz.data.errors import InputError
from noansatz.events.methods.base import Learnt, Method, amount, choice, count, method, option
from noansatz.events.methods.training import Training
from noansatz.events.stages.base import Sum
from noansatz.events.stages.networks import Layers, UncertainNetwork
from noansatz.methods.running import Runner, stream
from noansatz.networks.dense.activations import ACTIVATIONS
from noansatz.networks.dense.descent import Schedule, descend
from noansatz.networks.dense.laplace import fit_laplace
from noansatz.networks.dense.losses import SQUARED_PROBABILITY
from noansatz.networks.dense.stack import Stack


class _Regime(NamedTuple):
    sparsity: float
    length: int = 1


# From noisy events with idle inputs to clean ones that reward long training.
_REGIMES = (*map(_Regime, (0.8, 0.4, 0.2, 0.08)), _Regime(0.02, 2), _Regime(0.0, 5))
_FIRST_REGIME, _REGIME_OF_MANY = 1, 3
_WORTH_LONGER = 0.95
_MANY_EVENTS = 200_000
_FOLDS, _PILOTS, _ABREAST = 8, 2, 3
_MOST_PARAMETERS = 1500

_Member = tuple[Layers, Array, Array]


def _sizes(value: Any, name: str) -> tuple[int, ...]:
    sizes = value if isinstance(value, Sequence | np.ndarray) else [value]
    return tuple(whole_number(size, f"each size in {name}") for size in sizes)


@method
class Network(Method):
    """A committee of dense networks, of which each leaves out another eighth of the events.

    Attributes:
        hidden: The units of each hidden layer.
        members: The networks that are averaged. A lone one trains on all the events.
        optimiser: "adam", or "backpropagation": plain steps down the summed squared error.
        epochs: Passes over the events; by default about 30, and fewer for very many events.
        batch: The events of one step; by default all of them for "backpropagation".
        rate: The size of a step.
        sparsity: How firmly idle inputs are switched off; by default, chosen on held-out events.
    """

    hidden: Any = option((48, 48, 48), _sizes)
    activation: str = choice(*ACTIVATIONS)
    members: int = count(8)
    optimiser: str = choice("adam", "backpropagation")
    epochs: int | None = count(None)
    batch: int | None = count(None)
    rate: float = amount(0.015)
    sparsity: float | None = amount(None, may_be_zero=True)

    complexity = "hidden", tuple((size,) for size in (1, 2, 4, 8, 16, 32, 64, 128))

    def _schedule(self, events: Training, regime: _Regime) -> Schedule:
        size = len(events)
        if self.optimiser == "backpropagation":
            batch = min(self.batch or size, size)
            steps = -(-(self.epochs or 1000) * size // batch)
            return Schedule(steps, batch, self.rate, 0.0, is_plain=True)
        batch = min(
            self.batch or int(np.clip(max(size // 48, min(size // 24, 160)), 32, 256)), size
        )
        epochs = self.epochs or 36 * regime.length * min((30_000 / size) ** 0.5, 1)
        steps = max(round(epochs * size / batch), 1 if self.epochs else 150)
        # An idle input's gradient is noise, whose mean over a batch falls like this.
        return Schedule(steps, batch, self.rate, 0.02, regime.sparsity * (batch / size) ** 0.5)

    def _train(self, events: Training, regime: _Regime, members: range) -> list[_Member]:
        """Each network, some rows that it did not see, and its scores of them."""
        sizes = [events.x.shape[1], *self.hidden, 1]
        stack = Stack(len(members), sizes, ACTIVATIONS[self.activation])
        streams = [stream(events.seed, member) for member in members]
        stack.randomise(streams)
        folds = events.folds(_FOLDS) if self.members > 1 else np.full(len(events), -1)
        seen = [np.flatnonzero(folds != member % _FOLDS) for member in members]
        schedule = self._schedule(events, regime)
        loss = SQUARED_PROBABILITY if schedule.is_plain and events.is_binary else events.loss
        with np.errstate(over="ignore", invalid="ignore"):
            descend(stack, (events.x, events.y, events.w), seen, loss, schedule, streams)
        if not np.isfinite(stack.parameters).all():
            raise InputError(f"the network diverged: lower its rate, which is {self.rate:g}")
        trained = []
        for place, member in enumerate(members):
            weights, biases = (
                tuple(layer[place].astype(float) for layer in layers)
                for layers in (stack.weights, stack.biases)
            )
            network = Layers(weights, biases, self.activation)
            unseen = np.flatnonzero(folds == member % _FOLDS)
            unseen = unseen[:: len(unseen) // _MANY_EVENTS + 1]
            trained.append((network, unseen, network.scores(events.x, unseen)))
        return trained

    def _pilots(self, events: Training) -> tuple[list[_Regime], list[_Member]]:
        """The one or two regimes that suit the events, and the first members, which found them."""
        if self.sparsity is not None:
            return [_Regime(self.sparsity)], []
        if self.members == 1 or self.optimiser != "adam" or not 100 <= len(events) <= _MANY_EVENTS:
            return [_REGIMES[_REGIME_OF_MANY if len(events) > 20_000 else _FIRST_REGIME + 1]], []

        @cache
        def trial(index: int) -> tuple[Array, list[_Member]]:
            members = self._train(events, _REGIMES[index], range(_PILOTS))
            losses = [events.w[r] * events.loss.value(f, events.y[r]) for _, r, f in members]
            return np.concatenate(losses), members

        def gains_much(index: int) -> bool:
            return bool(trial(index)[0].sum() < _WORTH_LONGER * trial(index - 1)[0].sum())

        def is_better(new: int, old: int, leeway: float) -> bool:
            """Whether the loss rises by less than `leeway` standard errors."""
            if new not in range(len(_REGIMES)):
                return False
            if _REGIMES[new].length > _REGIMES[old].length:
                return gains_much(old) and gains_much(new)
            rise = trial(new)[0] - trial(old)[0]
            return bool(rise.sum() < leeway * np.linalg.norm(rise))

        # A committee bears more freedom than its members, so doubt counts for less sparsity.
        best = _FIRST_REGIME
        step, leeway = (1, 1) if is_better(best + 1, best, 1) else (-1, -2)
        while is_better(best + step, best, leeway):
            best += step
        other = best + 1 if is_better(best + 1, best, 3) else best
        return [_REGIMES[best], _REGIMES[other]], [trial(best)[1][0], trial(other)[1][1]]

    def learn(self, events: Training) -> Learnt:
        regimes, members = self._pilots(events)
        starts = range(len(members), self.members, _ABREAST)
        groups = (range(start, min(start + _ABREAST, self.members)) for start in starts)
        tasks = list(zip(cycle(regimes), groups))
        for more in Runner(events.workers).map(lambda task: self._train(events, *task), tasks):
            members += more
        held_out = np.full(len(events), np.nan)
        for _, unseen, scores in members:
            held_out[unseen] = scores
        mean = Sum(tuple(member[0] for member in members), np.full(len(members), 1 / len(members)))
        return Learnt(
            mean, held_out if self.members > 1 else None, {"sparsity": regimes[0].sparsity}
        )


@method
class Deep(Network):
    """A committee of networks with four hidden layers."""

    hidden: Any = option((96,) * 4, _sizes)
    members: int = count(6)
    rate: float = amount(0.006)

    complexity = "hidden", tuple((96,) * depth for depth in (1, 2, 3, 4, 6))


@method
class Bayesian(Method):
    """A network of one tanh layer, whose size has the highest evidence. Its scores have errors.

    Attributes:
        hidden: The sizes to try, in turn, until the evidence has fallen twice.
    """

    hidden: Any = option((1, 2, 3, 5, 8, 12, 18, 27), _sizes)

    complexity = "hidden", tuple((size,) for size in (1, 2, 4, 8, 16))
    most_events = 50_000

    def learn(self, events: Training) -> Learnt:
        arrays = events.x.astype(float), events.y.astype(float), events.counted_weights
        most = _MOST_PARAMETERS // (events.x.shape[1] + 2)
        if not (sizes := [size for size in self.hidden if size <= most]):
            raise InputError(
                f"a Bayesian network may have {_MOST_PARAMETERS} parameters: with "
                f"{events.x.shape[1]} inputs, at most {most} hidden units"
            )
        fits = {}
        for size in sizes:
            fits[size] = fit_laplace(arrays, size, events.is_binary, stream(events.seed, size))
            best = max(fits, key=lambda size: fits[size].log_evidence)
            if best not in list(fits)[-2:]:
                break
        evidences = {size: fit.log_evidence for size, fit in fits.items()}
        network = UncertainNetwork(fits[best].parameters, fits[best].root)
        alone = replace(self, hidden=best)
        held_out = alone.cross_scores(events) if events.is_binary and len(sizes) > 1 else None
        return Learnt(network, held_out, {"hidden_units": best, "log_evidence": evidences})
