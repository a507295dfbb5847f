"""From a first guess to chains in equilibrium, a settled prior and a good reference."""

from collections.abc import Iterable, Iterator

import numpy as np

from noansatz.data.arrays import Array
from noansatz.methods.posterior.blurring import (
    FEW_FUNCTIONS,
    is_blurred,
    on_the_grid,
    rather_linear,
)
from noansatz.methods.posterior.chains import Chains
from noansatz.methods.posterior.confounding import emphasis, hidden_variations, loose_sets
from noansatz.methods.posterior.first_guess import first_guess, resolutions
from noansatz.methods.posterior.preparation import Prepared
from noansatz.methods.posterior.prompting import prompt
from noansatz.methods.posterior.surrogate import Surrogate
from noansatz.methods.posterior.x_scales import x_scales
from noansatz.methods.posterior.y_scales import Sketch, y_scales
from noansatz.model.support import supports
from noansatz.networks.posterior import arrays as at
from noansatz.networks.posterior import shapes
from noansatz.networks.posterior.arrays import Model, Record, Schedule

STEPS_IN_BLOCK = 8
_SAMPLES = 48
_MOST_COOLING_BLOCKS = 4
_DECADES_A_BLOCK = 2.0
_INDIRECT_STAGES = 8
_MOST_PROMPTS = 4
_HOPELESS = 300
_FEW_CHAINS = 0.25
_STRAIGHT = 0.95


class WarmUp:
    """The reference state, with the scales and the linearised model that go with it."""

    def __init__(self, prepared: Prepared, known: Array | None = None) -> None:
        problem, self._noise_rows = prepared.problem, prepared.noise_rows
        self._has_x_errors = any(o.data.x_error is not None for o in problem.observations)
        self.problem, self._points = problem, prepared.points
        layout, seen = problem.layout, supports(problem)
        self.state, self._direct = first_guess(problem) if known is None else (known, True)
        self._resolutions = resolutions(problem, self.state)
        self.shares = [support.share for support in seen]
        self.x_scales = [
            x_scales(*parts)
            for parts in zip(layout.functions, layout.sites, layout.anchors, seen, strict=True)
        ]
        self.is_blurred = not prepared.of_curves and is_blurred(problem, self.state)
        if self.is_blurred:
            self.x_scales = on_the_grid(self.x_scales)
        self.surrogate = Surrogate(problem, self.x_scales, self._noise_rows, self.state)
        self.hidden = self._hidden_variations()
        self._signs = [0.0] * len(layout.functions)
        sketches = list(self._sketches(rough=not self._direct))
        if self._direct or (prepared.of_curves and problem.is_linear_in_functions):
            self._signs = [sketch.shared_sign() for sketch in sketches]
        self._standardise(sketches)
        self.schedule = Schedule(_SAMPLES, 1, STEPS_IN_BLOCK)

    def _standardise(self, sketches: Iterable[Sketch]) -> None:
        self.ladders = list(
            map(y_scales, self.problem.layout.functions, sketches, self._signs, strict=True)
        )
        if self.is_blurred:
            self.ladders = list(map(rather_linear, self.ladders))
        self.model: Model = self.surrogate.model(self.state, self.ladders)

    def _hidden_variations(self) -> dict[int, float]:
        """Many functions under an operator have a prior of their own for this."""
        is_served = self.is_blurred and len(self.problem.functions) > FEW_FUNCTIONS
        return {} if is_served else hidden_variations(self.problem, self.state)

    def _sketches(self, rough: bool) -> Iterator[Sketch]:
        layout = self.problem.layout
        for k, (resolution, asked) in enumerate(self._resolutions):
            function, values = layout.functions[k], self.state[layout.blocks[k]]
            fixed = np.zeros(len(values), bool)
            for point, _ in function.fix:
                fixed |= (layout.sites[k] == point).all(axis=1)
            # Data at one x say nothing of how much the curve varies, except by their size.
            lone = not np.ptp(layout.anchors[k], axis=0).any()
            unexplained = max(asked * rough, abs(values).max() * lone, self.hidden.get(k, 0.0))
            share = np.maximum(self.shares[k], fixed)
            yield Sketch(values, share, resolution, unexplained)

    @property
    def needs_correction(self) -> bool:
        """Whether the linearised model differs from the exact one."""
        warped = any((ladder[:, at.WARP] != shapes.LINEAR).any() for ladder in self.ladders)
        return warped or not self.problem.is_linear

    def run(self, chains: Chains, effort: float) -> list[Record]:
        """Cool the chains from prior to posterior, and tune their blocks. Returns the last run."""
        stages = 2 if self._direct else _INDIRECT_STAGES
        powers = np.r_[np.geomspace(self._first_power(), 1, stages - stages // 4 + 1), 1, 1]
        # Precise data have further to cool. Indirect ones have more stages instead.
        blocks = min(-np.log10(powers[0]) / _DECADES_A_BLOCK, _MOST_COOLING_BLOCKS)
        blocks = max(round(effort * (blocks if self._direct else 2)), 1)
        chains.held_rungs = self._rungs_to_try(len(chains.positions))
        loose = loose_sets(self.problem, self.state) if self.hidden else {}
        for stage in range(stages):
            if loose:
                weights = emphasis(loose, *powers[stage : stage + 2])
                self.model = self.surrogate.model(self.state, self.ladders, weights)
            schedule = Schedule(_SAMPLES, 1, blocks * STEPS_IN_BLOCK, *powers[stage : stage + 2])
            records = self._advance(chains, schedule)
            if stage == stages - 1:
                records = self._with_all_features(chains, schedule, records)
                chains.replace_stragglers(records)
            elif self._direct:
                continue
            self._move_reference(self._late_states(records), powers[stage + 1])
            if not (self._direct and self.problem.is_linear):
                self._resolutions = resolutions(self.problem, self.state)
            self.hidden = self._hidden_variations()
            self._standardise(self._sketches(rough=powers[stage + 1] < 1 and not self._direct))
        chains.held_rungs = {}
        for attempt in range(6):
            exact = self.needs_correction
            self.schedule = self.schedule._replace(exact=exact)
            steps = self.schedule.steps
            records = self._advance(chains, self.schedule._replace(blocks=blocks * 4 // steps + 1))
            replaced = chains.replace_stragglers(records)
            if exact or self._has_x_errors:
                states = self._late_states(records)
                self._adopt(states.mean(axis=0), states)
                self.model = self.surrogate.model(self.state, self.ladders)
            if chains.acceptance < _STRAIGHT and self._can_bend and not self.schedule.bent:
                self.schedule = self.schedule._replace(bent=True, follower=self._follower())
                continue
            if chains.acceptance > 0.5 and replaced <= _FEW_CHAINS:
                break
            if chains.acceptance < 0.5 and attempt:
                renewal = self.schedule.renewal * max(2 * chains.acceptance, 0.4)
                self.schedule = self.schedule._replace(steps=max(steps // 2, 2), renewal=renewal)
        return records

    @property
    def _can_bend(self) -> bool:
        has_ridge = self.surrogate.has_parameter_ridge or bool(self.hidden)
        return has_ridge and not self.surrogate.reduces_anew

    def _follower(self) -> int:
        """Of functions that share a ridge, the one whose own structure counts for most."""
        spreads = [self.state[block].std() or 1e-300 for block in self.problem.layout.blocks]
        return min(self.hidden, key=lambda k: self.hidden[k] / spreads[k], default=at.NO_FUNCTION)

    def _advance(self, chains: Chains, schedule: Schedule) -> list[Record]:
        return chains.advance(self.model, self.surrogate.tape, schedule, np.arange(len(self.state)))

    def _with_all_features(
        self, chains: Chains, schedule: Schedule, records: list[Record]
    ) -> list[Record]:
        """Run on while chains lack lines or waves, so that none is dropped for its bad luck."""
        for _ in range(_MOST_PROMPTS):
            states = np.array([record.values[-1] for record in records])
            if not prompt(chains.positions, states, self.surrogate, self.state, self._points):
                break
            records = self._advance(chains, schedule._replace(first_power=1.0))
        return records

    def _rungs_to_try(self, chains: int) -> dict[int, Array]:
        """Some chains cool on the linear scale, and some on the logarithmic one.

        Left free, all would take the scale that suits blurred data, and then be unable to leave.
        """
        tried, flat = {}, self._flat_chi2()
        for index in range(chains):
            if index % 4 == 0:
                tried[index] = np.array([len(ladder) - 1 for ladder in self.ladders])
            elif index % 2 and flat[0] < _HOPELESS * flat.min():
                tried[index] = np.zeros(len(self.ladders))
        return tried

    def _first_power(self) -> float:
        """The power of the likelihood at which a flat curve has χ² = 10."""
        return float(10 / max(self._flat_chi2().min(), 10))

    def _flat_chi2(self) -> Array:
        """Of a network of zeros, on each rung."""
        soft = np.ones(len(self.model.base), bool)
        soft[self.model.stiff_rows] = False
        flat = (self.model.base + self.model.shifts.sum(axis=0))[:, soft]
        rungs = self.model.functions[:, at.RUNGS].min(initial=len(flat))
        return (flat[:rungs] ** 2).sum(axis=1)

    @staticmethod
    def _late_states(records: list[Record]) -> Array:
        return np.concatenate([record.values[_SAMPLES // 2 :] for record in records])

    def _move_reference(self, states: Array, power: float) -> None:
        """Towards the samples' median, as far as the exact likelihood bears out."""
        target = np.median(states, axis=0)
        if not self.problem.is_linear and not self._direct:
            shares = np.array([1, 0.7, 0.4, 0.2, 0.1, 0.03, 0])[:, None]
            steps = self.state + shares * (target - self.state)
            with np.errstate(all="ignore"):
                chi2 = np.nan_to_num((self.problem.residuals(steps) ** 2).sum(axis=1), nan=np.inf)
            target = steps[np.argmax(power * chi2 <= 2 * power * chi2.min() + self.problem.points)]
        self._adopt(target, states)

    def _adopt(self, state: Array, samples: Array) -> None:
        state = state.copy()
        for sign, block in zip(self._signs, self.problem.layout.blocks, strict=True):
            # The logarithmic scale can only be linearised on its own side of zero.
            state[block] = np.where(sign * state[block] < 0, self.state[block] / 2, state[block])
        if np.isfinite(self.problem.residuals(state)).all():
            self.state = state
        if self._has_x_errors:
            self.problem = self.problem.with_added_variance(self.problem.x_error_variance(samples))
            self.surrogate = Surrogate(self.problem, self.x_scales, self._noise_rows, self.state)
