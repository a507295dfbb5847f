"""One iteration of each optimiser on S = χ²/2 + αE_w, for eight networks.

Each reads `work.gram`, which was evaluated at `work.trial`, and leaves the next weights to try
there. It returns the lanes that have reached a minimum.
"""

from noansatz.networks.compiling import inlined, piece
from noansatz.networks.evidence.algebra import add, is_number, solve, update
from noansatz.networks.evidence.derivatives import add_bending, is_hidden_weight
from noansatz.networks.evidence.workspace import (
    ALPHAS,
    CONTROLS,
    DAMPING,
    ITERATIONS,
    PREDICTED,
    SLACK,
    SLOPES,
    STEPS,
    WEIGHTS,
    Workspace,
)
from noansatz.networks.lanes import Lanes, any_lane, load, spread, store, where

# Once S falls by less than this in a step, the next uses the exact Hessian, if that is positive.
_NEAR = 0.1
_FIRST_DAMPING = 1e-5
# The linear weights are solved for after each step, so they need little damping.
_LINEAR_DAMPING = 0.003
_NO_MOVE = 1e-7
_FIRST_STEP = 0.01
_QUICKPROP_GROWTH = 1.75


@inlined
def _larger(a: Lanes, b: Lanes) -> Lanes:
    return where(a > b, a, b)


@inlined
def _limited(value: Lanes, limit: Lanes) -> Lanes:
    return -_larger(-_larger(value, -limit), -limit)


@inlined
def _trial_slope(work: Workspace, i: int) -> Lanes:
    """∂S/∂wᵢ at the trial weights."""
    decay = load(work.state, (ALPHAS, i)) * load(work.trial, i)
    return load(work.gram, (len(work.trial), i)) + decay


@inlined
def _damping_share(i: int, size: int) -> float:
    return 1.0 if is_hidden_weight(i, size) else _LINEAR_DAMPING


@piece
def _solve_step(work: Workspace, damping: Lanes, exact: Lanes) -> None:
    """Leave in `work.trial` the step from the accepted weights; NaN where there is none."""
    system, size = work.factor, len(work.trial)
    for i in range(size):
        for j in range(i + 1):
            store(system, (i, j), load(work.accepted, (i, j)))
        add(system, (i, i), load(work.state, (ALPHAS, i)) + _damping_share(i, size) * damping)
        store(system, (size, i), -load(work.state, (SLOPES, i)))
    add_bending(system, work.accepted_bending, size, exact)
    solve(system, size, work.trial)


@inlined
def _accept(work: Workspace, better: Lanes) -> None:
    for i in range(len(work.trial)):
        update(work.state, (WEIGHTS, i), better, load(work.trial, i))
        update(work.state, (SLOPES, i), better, _trial_slope(work, i))
        for j in range(i + 1):
            update(work.accepted, (i, j), better, load(work.gram, (i, j)))
        for j in range(2):
            update(work.accepted_bending, (i, j), better, load(work.bending, (i, j)))


@inlined
def _damping_change(ratio: Lanes) -> Lanes:
    """The factor on the damping, from the ratio of the true to the predicted decrease."""
    excess = 2.0 * ratio - 1.0
    change = 1.0 - where(excess > 0.5, excess, excess * excess * excess)
    return where(ratio > 0.0, _larger(change, spread(0.1)), 8.0)


@inlined
def levenberg_marquardt(work: Workspace, tolerance: float) -> Lanes:
    """Keep the trial if S fell, then solve (JᵀJ + α + damping) step = −∇S."""
    state, trial, size = work.state, work.trial, len(work.trial)
    error, stiffest = 0.5 * load(work.gram, (size, size)), spread(0.0)
    for i in range(size):
        error += 0.5 * load(state, (ALPHAS, i)) * load(trial, i) * load(trial, i)
        stiffest = _larger(stiffest, load(work.gram, (i, i)))
    decrease = load(work.error, 0) - error
    better, fresh = decrease > 0.0, load(work.progress, ITERATIONS) < 0.5
    update(work.error, 0, better, error)
    _accept(work, better)

    change = where(fresh, 1.0, _damping_change(decrease / load(work.progress, PREDICTED)))
    damping = change * load(state, (CONTROLS, DAMPING))
    near = (better & (decrease < _NEAR)) | (fresh & (damping > 0.0))
    damping = where(damping > 0.0, damping, _FIRST_DAMPING * stiffest + 1e-9)
    damping = _larger(damping, 1e-15 * stiffest)
    _solve_step(work, damping, where(near, 1.0, 0.0))
    exact = where(near & is_number(load(trial, 0)), 1.0, 0.0)
    if any_lane(near & (exact < 1.0)):
        _solve_step(work, damping, exact)

    predicted = spread(0.0)
    for i in range(size):
        step = load(trial, i)
        resistance = _damping_share(i, size) * damping * step
        predicted += 0.5 * step * (resistance - load(state, (SLOPES, i)))
        store(trial, i, load(state, (WEIGHTS, i)) + step)
    store(work.progress, PREDICTED, predicted)
    small = predicted < tolerance + load(state, (CONTROLS, SLACK)) + 1e-14 * load(work.error, 0)
    # A step that was small only because of its damping proves nothing, unless a longer one failed.
    trusted = (damping < load(state, (ALPHAS, 0))) | (where(fresh, 0.0, change) > 0.5)
    arrived = small & trusted
    # The next round must not inherit a damping that only rounding errors raised.
    store(state, (CONTROLS, DAMPING), where(arrived, damping / 4.0, damping))
    return arrived


@inlined
def _move(work: Workspace, i: int, step: Lanes, slope: Lanes) -> None:
    weight = load(work.trial, i) + step
    store(work.state, (SLOPES, i), slope)
    store(work.state, (WEIGHTS, i), weight)
    store(work.trial, i, weight)


@piece
def rprop(work: Workspace) -> Lanes:
    """Each weight's step grows while its slope keeps its sign, and halves when it turns."""
    longest = spread(0.0)
    for i in range(len(work.trial)):
        slope, length = _trial_slope(work, i), load(work.state, (STEPS, i))
        agreement = slope * load(work.state, (SLOPES, i))
        length *= where(agreement > 0.0, 1.2, where(agreement < 0.0, 0.5, 1.0))
        length = where(length > 0.0, _limited(length + 1e-12, spread(1.0)), _FIRST_STEP)
        slope = where(agreement < 0.0, 0.0, slope)
        store(work.state, (STEPS, i), length)
        _move(work, i, where(slope > 0.0, -length, where(slope < 0.0, length, 0.0)), slope)
        longest = _larger(longest, length)
    return longest < _NO_MOVE


@piece
def quickprop(work: Workspace) -> Lanes:
    """Each weight jumps to the minimum of the parabola through its last two slopes.

    While it still runs downhill, a gradient step is added, scaled by the weight's own curvature.
    """
    size = len(work.trial)
    longest = spread(0.0)
    for i in range(size):
        slope, before = _trial_slope(work, i), load(work.state, (SLOPES, i))
        last = load(work.state, (STEPS, i))
        most = _QUICKPROP_GROWTH * abs(last)
        convex = (slope - before) * last > 0.0
        downhill = where(slope > 0.0, -most, most)
        step = where(convex, _limited(last * slope / (before - slope), most), downhill)
        curvature = load(work.gram, (i, i)) + load(work.state, (ALPHAS, i))
        step -= where(slope * last > 0.0, 0.0, slope / (size * curvature))
        step = _limited(step, spread(10 * _FIRST_STEP))
        store(work.state, (STEPS, i), step)
        _move(work, i, step, slope)
        longest = _larger(longest, abs(step))
    return longest < _NO_MOVE
