"""The networks of a problem: their inputs, and how their outputs become the state."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from noansatz.data.arrays import Array
from noansatz.data.errors import InputError
from noansatz.methods.gaussian.grids import x_floor
from noansatz.methods.replicas.options import Replicas
from noansatz.methods.replicas.rough import quantiles
from noansatz.model.problem import Problem
from noansatz.model.support import Support
from noansatz.model.unknowns import Function
from noansatz.results.deep import DeepNetworks, Feature, prefactor

_INPUT_REACH = 2.0
_ECDF_KNOTS = 12
_WIDE_GAIN = 2.5


class Network(NamedTuple):
    """Its functions' numbers, its inputs, and the widths of all its layers."""

    functions: tuple[int, ...]
    features: tuple[Feature, ...]
    widths: tuple[int, ...]

    @property
    def shapes(self) -> list[tuple[int, int]]:
        return [(fan_out, fan_in + 1) for fan_in, fan_out in pairwise(self.widths)]


class Scaling(NamedTuple):
    """As in `DeepNetworks`; the gain is `size` over the prefactor's own size where data are.

    `start` is the first bias of the network's output.
    """

    offset: float
    size: float
    spread: float | None
    sites: Array
    share: Array
    start: float = 0.0

    def gain(self, exponents: Array | None, count: int) -> Array:
        if exponents is None:
            return np.full(count, self.size)
        squares = prefactor(exponents, self.sites)[0] ** 2
        return self.size / np.sqrt(np.sum(squares * self.share, axis=1))


@dataclass(frozen=True, eq=False)
class Design:
    """The weights are those of each network, layer by layer, then one for each parameter.

    Attributes:
        centres, units: parameter = centre + unit × its weight.
    """

    networks: tuple[Network, ...]
    scalings: tuple[Scaling, ...]
    activation: str
    centres: Array
    units: Array

    @property
    def weight_count(self) -> int:
        return len(self.centres) + sum(a * b for net in self.networks for a, b in net.shapes)

    def initial_weights(self, random: np.random.Generator, initialisation: str) -> Array:
        """Glorot's rule, with zero biases in the hidden layers.

        Those all turn at one x, and gently. "wide" ones are steeper, and turn at random places.
        """
        uniform, layers = initialisation == "glorot-uniform", []
        for network in self.networks:
            for shape in zip(network.widths[1:], network.widths, strict=False):
                draw = (
                    3**0.5 * random.uniform(-1, 1, shape) if uniform else random.normal(size=shape)
                )
                layers.append(np.c_[draw * np.sqrt(2 / sum(shape)), np.zeros(shape[0])])
            if initialisation == "wide":
                for hidden in layers[len(layers) - len(network.shapes) : -1]:
                    hidden *= _WIDE_GAIN
                    hidden[:, -1] = random.normal(size=len(hidden))
                layers[-1] /= _WIDE_GAIN
            layers[-1][:, -1] = [self.scalings[number].start for number in network.functions]
        return np.concatenate([*layers, np.zeros(len(self.centres))], axis=None)

    def cores(self, weights: Array, exponents: Mapping[int, Array]) -> dict[int, DeepNetworks]:
        """By the function's number, for (replicas, weights) and (replicas, 2) exponents."""
        cores, start = {}, 0
        for network in self.networks:
            layers = []
            for rows, columns in network.shapes:
                layers.append(weights[:, start:][:, : rows * columns].reshape(-1, rows, columns))
                start += rows * columns
            for output, number in enumerate(network.functions):
                own, drawn = self.scalings[number], exponents.get(number)
                cores[number] = DeepNetworks(
                    network.features,
                    (*layers[:-1], layers[-1][:, output : output + 1]),
                    self.activation,
                    *(own.offset, own.gain(drawn, len(weights)), own.spread, drawn),
                )
        return cores

    def parameters(self, weights: Array) -> Array:
        """(replicas, parameters), nuisances aside."""
        return self.centres + self.units * weights[:, weights.shape[1] - len(self.centres) :]


def design(
    options: Replicas,
    problem: Problem,
    seen: Sequence[Support],
    rough: tuple[Array, Array],
    with_prefactor: Sequence[int],
) -> Design:
    """`rough` is a first state with its standard deviations."""
    layout, numbers = problem.layout, range(len(problem.functions))
    groups = [tuple(numbers)] if options.shared and numbers else [(k,) for k in numbers]
    networks = []
    for group in groups:
        features = _features(options.inputs, problem, seen, group)
        networks.append(Network(group, features, (len(features), *options.hidden, len(group))))
    state, deviations = rough
    scalings = tuple(
        _scaling(
            function, sites, seen[k].share, state[block], deviations[block], k in with_prefactor
        )
        if options.size is None
        else _given_scaling(function, sites, seen[k].share, options.size)
        for k, function, sites, block in zip(
            numbers, layout.functions, layout.sites, layout.blocks, strict=True
        )
    )
    own = slice(layout.parameter_block.start, layout.size - len(problem.nuisances))
    return Design(tuple(networks), scalings, options.activation, state[own], 10 * deviations[own])


def _given_scaling(function: Function, sites: Array, share: Array, size: float) -> Scaling:
    spread, start = (1.0, 0.0) if function.positive else (None, 1.0)
    return Scaling(0.0, size, spread, sites[:, 0], share / share.sum(), start)


def _scaling(
    function: Function, sites: Array, share: Array, core: Array, errors: Array, prefactored: bool
) -> Scaling:
    share = share / share.sum()
    if function.positive:
        core, errors = np.log(core), np.log1p(errors / core)
    centre = 0.0 if prefactored and not function.positive else float(share @ core)
    size = float(np.sqrt(share @ ((core - centre) ** 2 + 9 * errors**2))) or abs(centre) or 1.0
    if function.positive:
        return Scaling(
            0.0, float(np.exp(centre)), min(size, 1.0) if prefactored else size, sites[:, 0], share
        )
    return Scaling(centre, size, None, sites[:, 0], share)


def _features(
    inputs: str, problem: Problem, seen: Sequence[Support], group: Sequence[int]
) -> tuple[Feature, ...]:
    layout = problem.layout
    if len({layout.anchors[k].shape[1] for k in group}) > 1:
        raise InputError("functions that share a network need x with the same columns")
    anchors = np.concatenate([layout.anchors[k] for k in group])
    share = np.concatenate([seen[k].share for k in group])
    scales = {layout.functions[k].x_scale for k in group}
    features = []
    for column, values in enumerate(anchors.T):
        floors = [x_floor(layout.functions[k], layout.anchors[k], seen[k], column) for k in group]
        floor = None if None in floors else min(filter(None, floors))
        if "log" in inputs and floor is None:
            raise InputError(f"inputs={inputs!r} needs x above zero, and no x_scale='linear'")
        ends = np.array(
            [min(seen[k].low[column] for k in group), max(seen[k].high[column] for k in group)]
        )
        if inputs == "ecdf":
            features.append(_feature(column, floor, *_empirical(values, share, ends)))
            continue
        only_log = inputs == "log" or (inputs == "auto" and scales == {"log"} and floor is not None)
        features += [] if only_log else [_feature(column, None, ends, np.arange(2.0))]
        if inputs != "x" and floor is not None:
            features.append(_feature(column, floor, ends, np.arange(2.0)))
    return tuple(features)


def _empirical(values: Array, share: Array, ends: Array) -> tuple[Array, Array]:
    """Knots, and how much of the data lies below each.

    Under an operator the nodes count as much as the data, or a steep tail would get no room.
    """
    seen = (share > 0) & (ends[0] <= values) & (values <= ends[1])
    share = seen * (share + share[seen].mean())
    knots = np.unique(quantiles(values, share, np.linspace(0, 1, _ECDF_KNOTS)))
    return knots, np.array([share[values < k].sum() + share[values == k].sum() / 2 for k in knots])


def _feature(column: int, floor: float | None, knots: Array, levels: Array) -> Feature:
    places = knots if floor is None else np.arcsinh(knots / floor)
    if not np.ptp(places):
        places, levels = places[0] + (abs(places[0]) or 1) * np.array([-1, 1]), np.arange(2.0)
    return Feature(
        column, floor, places, _INPUT_REACH * (2 * (levels - levels[0]) / np.ptp(levels) - 1)
    )
