"""Replicas per CPU second against JAX with Optax, to the same validation χ².

Both sides get the same networks, first weights and pseudo-data, on one core, warm. Each trains
until half of its replicas are within one of the validation χ² at which a whole fit leaves them.
The peer gets the best of two L-BFGS, Adam at three rates, and two array layouts. Ours runs on
its defaults.
"""

import os
import time
from contextlib import contextmanager
from itertools import islice

import numpy as np

import noansatz as na
from noansatz.api.fitting import as_problem
from noansatz.methods.blas import one_blas_thread
from noansatz.methods.replicas.blocks import prepare
from noansatz.methods.replicas.objective import compressed_rows
from noansatz.methods.replicas.solving import settle
from noansatz.methods.running import Runner
from noansatz.model.problem import stacked
from noansatz.networks.deep.training import train

COUNT = 32
GRID = np.r_[np.geomspace(1e-4, 0.1, 25, endpoint=False), np.linspace(0.1, 0.95, 25)]


def parton_like(x, number=0):
    return (1 + number % 3) * x ** (0.5 - 0.1 * number) * (1 - x) ** (3 + number % 4)


def through_tables(points, functions, random):
    """Data at 3% that mix all functions over a range of x, as an FK table does."""
    place = random.uniform(0, len(GRID), (points, 1)) - np.arange(len(GRID))
    kernel = np.exp(-(place**2) / 2) + 0.1 * np.exp(place / 6) * (place < 0)
    charges = random.uniform(0, 1, (12, functions))[random.integers(12, size=points)]
    tables = [kernel * charge[:, None] for charge in charges.T]
    truth = sum(table @ parton_like(GRID, k) for k, table in enumerate(tables))
    prediction = sum(table @ na.Function(f"f{k}")(GRID) for k, table in enumerate(tables))
    error = 0.03 * (truth + 0.1 * truth.mean())
    return na.Observation(prediction, na.Data(y=random.normal(truth, error), error=error))


def direct(points, _, random):
    x = np.sort(random.uniform(0.001, 0.95, points))
    return na.Observation(na.Function(), na.Data(x, random.normal(parton_like(x), 0.01), 0.01))


def seconds_to(target, run, limit, mark=np.median):
    """CPU seconds until the median or mean replica is at its target; infinite past the limit."""
    lowest, start = np.inf, time.process_time()
    for chi2 in run:
        lowest, spent = np.fmin(lowest, chi2), time.process_time() - start
        if (reached := mark(lowest - target) <= 0) or spent > limit:
            return spent if reached else np.inf
    raise AssertionError("optimisers never end")


def our_run(plan, blocks):
    runs = [plan.optimiser.run(loss, weights, None) for loss, weights, _ in blocks]
    for weights in zip(*runs, strict=True):
        pairs = zip(blocks, weights, strict=True)
        yield np.concatenate([b[0].validation.chi2(b[0].residuals(w)) for b, w in pairs])


def first_blocks(plan, count):
    keys = [(number, 0) for number in range(1, count + 1)]
    return [prepare(plan, keys[start : start + 8]) for start in range(0, count, 8)]


def target_of(plan, blocks):
    """One above the validation χ² that each of our replicas ends at."""
    ends = [train(loss, weights, plan.optimiser, None).curves[:, 1] for loss, weights, _ in blocks]
    return np.concatenate([np.nanmin(curves, axis=0) for curves in ends]) + 1


def peer_start(plan, blocks):
    """Our first weights as the peer's layers; and the training and the validation targets."""
    (network,) = plan.design.networks
    weights = np.hstack([weights for _, weights, _ in blocks]).T
    ends = np.cumsum([rows * columns for rows, columns in network.shapes])
    layers = zip(np.split(weights, ends[:-1], axis=1), network.shapes, strict=True)
    layers = [part.reshape(-1, *shape) for part, shape in layers]
    targets = [
        np.hstack([getattr(loss, part).targets for loss, *_ in blocks]).T
        for part in ("training", "validation")
    ]
    return [(layer[:, :, :-1], layer[:, :, -1]) for layer in layers], targets


def peer_inputs(problem, plan, blocks):
    """The peer's arguments with all the data's rows; and, if we compress them, with ours."""
    from benchmarks.replicas_peer import Task

    (network,), layout = plan.design.networks, problem.layout
    inputs = np.array([feature.series(layout.sites[0])[0] for feature in network.features])
    scales = np.array([[[s.offset], [s.size]] for s in plan.design.scalings]).swapaxes(0, 1)
    layers, targets = peer_start(plan, blocks)
    residuals = [term.residuals for term in problem.terms]
    offset, matrix = stacked(residuals, np.zeros(layout.size))
    if not plan.objective.leftover:
        is_direct = matrix.nnz == problem.points
        matrix = matrix.diagonal() if is_direct else matrix.toarray()
        return [(Task(inputs, *scales, matrix, offset), layers, None, *targets)]
    rotation = np.linalg.qr(matrix.toarray())[0]
    small, offset, _ = compressed_rows(residuals, layout.size, plan.objective.common)
    whole = Task(inputs, *scales, rotation @ small.toarray(), rotation @ offset)
    return [
        (whole, layers, None, *(part @ rotation.T for part in targets)),
        (Task(inputs, *scales, small.toarray(), offset), layers, None, *targets),
    ]


def peer_cell(arguments, target, ours, longest=8, mark=np.median):
    """The peer's best speed over its layouts and optimisers, and how many times faster we are."""
    from benchmarks.replicas_peer import OPTIMISERS, validation_chi2

    def stride_time(sites_last):
        run = validation_chi2(*arguments, 0.01, sites_last)
        next(run)
        start = time.process_time()
        list(islice(run, 2))
        return time.process_time() - start

    layout, least, best = min((True, False), key=stride_time), max(longest * ours, 0.5), None
    for optimiser in OPTIMISERS:
        list(islice(validation_chi2(*arguments, optimiser, layout), 2))
        seconds = seconds_to(target, validation_chi2(*arguments, optimiser, layout), least, mark)
        least, best = (seconds, optimiser) if seconds < least else (least, best)
    speed, ratio = len(arguments[-1]) / least, least / ours
    if best is None:
        return f"< {speed:.3g} (> {ratio:.1f}×)"
    return f"{speed:.3g} ({best if isinstance(best, str) else f'Adam {best}'}; {ratio:.1f}×)"


def compare(make, points, hidden, functions, mark):
    observation = make(points, functions, np.random.default_rng(points))
    options = na.Replicas(count=COUNT, hidden=hidden, shared=True)
    problem, plan, *_ = settle(options, as_problem(observation, (), {}), 0, Runner(1))
    start = time.process_time()
    na.fit(observation, method=options, workers=1)
    whole = time.process_time() - start

    blocks = first_blocks(plan, COUNT)
    target, rest = target_of(plan, blocks), blocks[0][0].validation.rest[0]
    ours = seconds_to(target, our_run(plan, blocks), np.inf, mark)
    inputs = peer_inputs(problem, plan, blocks)
    peers = [peer_cell(one, target - rest, ours, mark=mark) for one in inputs]
    shape = "-".join(map(str, plan.design.networks[0].widths))
    cells = [shape, make.__name__, points, plan.options.optimiser, f"{target.mean() / points:.3f}"]
    cells += [f"{COUNT / ours:.3g}", *[*peers, ""][:2], f"{COUNT / whole:.3g}"]
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


CASES = [
    (make, points, hidden, functions)
    for make, hidden, functions in [
        (through_tables, (5, 3), 1),
        (through_tables, (25, 20), 8),
        (direct, (5, 3), 1),
    ]
    for points in (250, 4000)
]


@contextmanager
def one_core():
    """JAX sizes its pool of threads by the cores that the process may use."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    with one_blas_thread():
        yield
    os.sched_setaffinity(0, cores)


def main(cases=CASES, marks=(np.median, np.mean)):
    print("| network | data | points | optimiser | validation χ²/N | replicas/s | JAX ", end="")
    print("| JAX, with our compression | whole fit |")
    with one_core():
        for mark in marks:
            print(f"until the {mark.__name__} replica is at its target")
            for case in cases:
                compare(*case, mark)
