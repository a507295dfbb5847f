"""Replicas per CPU second against JAX with Optax, to the same validation χ².

Both sides get the same networks, first weights and pseudo-data, on one core, warm. Each trains
until the mean of its replicas' lowest validation χ² is within one of what a whole fit reaches.
The peer gets the best of L-BFGS, Adam at three rates, and two array layouts; ours runs on its defaults.
"""

import os
import time
from dataclasses import replace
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

COUNT = 32
RATES = (None, 0.01, 0.03, 0.003)  # None stands for L-BFGS.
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


def seconds_to(target, run, limit):
    """CPU seconds until the mean lowest χ² is at the target; infinite if not within the limit."""
    lowest, start = np.inf, time.process_time()
    for chi2 in run:
        lowest, spent = np.fmin(lowest, chi2), time.process_time() - start
        if lowest.mean() <= target or spent > limit:
            return spent if lowest.mean() <= target else np.inf
    raise AssertionError("optimisers never end")


def our_run(plan, blocks):
    runs = [plan.optimiser.run(loss, weights, None) for loss, weights, _ in blocks]
    for weights in zip(*runs, strict=True):
        pairs = zip(blocks, weights, strict=True)
        yield np.concatenate([b[0].validation.chi2(b[0].residuals(w)) for b, w in pairs])


def peer_inputs(problem, plan, blocks):
    """The peer's arguments with all the data's rows; and, if we compress them, with ours."""
    from benchmarks.replicas_peer import Task

    (network,), layout = plan.design.networks, problem.layout
    inputs = np.array([feature.series(layout.sites[0])[0] for feature in network.features])
    scales = np.array([[[s.offset], [s.size]] for s in plan.design.scalings]).swapaxes(0, 1)
    weights = np.hstack([weights for _, weights, _ in blocks]).T
    ends = np.cumsum([rows * columns for rows, columns in network.shapes])
    layers = zip(np.split(weights, ends[:-1], axis=1), network.shapes, strict=True)
    layers = [part.reshape(-1, *shape) for part, shape in layers]
    layers = [(layer[:, :, :-1], layer[:, :, -1]) for layer in layers]
    targets = [
        np.hstack([getattr(loss, part).targets for loss, *_ in blocks]).T
        for part in ("training", "validation")
    ]
    residuals = [term.residuals for term in problem.terms]
    offset, matrix = stacked(residuals, np.zeros(layout.size))
    if not plan.objective.leftover:
        is_direct = matrix.nnz == problem.points
        matrix = matrix.diagonal() if is_direct else matrix.toarray()
        return [(Task(inputs, *scales, matrix, offset), layers, *targets)]
    rotation = np.linalg.qr(matrix.toarray())[0]
    small, offset, _ = compressed_rows(residuals, layout.size, plan.objective.common)
    whole = Task(inputs, *scales, rotation @ small.toarray(), rotation @ offset)
    return [
        (whole, layers, *(part @ rotation.T for part in targets)),
        (Task(inputs, *scales, small.toarray(), offset), layers, *targets),
    ]


def peer_seconds(arguments, target, limit, rates):
    """The least time over its layouts and rates, and that rate."""
    from benchmarks.replicas_peer import validation_chi2

    def stride_time(sites_last):
        run = validation_chi2(*arguments, 0.01, sites_last)
        next(run)
        start = time.process_time()
        list(islice(run, 4))
        return time.process_time() - start

    layout, best = min((True, False), key=stride_time), (np.inf, rates[0])
    for rate in rates:
        list(islice(validation_chi2(*arguments, rate, layout), 2))
        run = validation_chi2(*arguments, rate, layout)
        seconds = seconds_to(target, run, min(limit, best[0]))
        best = (seconds, rate) if seconds < best[0] else best
    return best


def compare(make, points, hidden, functions):
    observation = make(points, functions, np.random.default_rng(points))
    options = na.Replicas(count=COUNT, hidden=hidden, shared=True)
    na.fit(observation, method=replace(options, count=2, epochs=1))
    start = time.process_time()
    fit = na.fit(observation, method=options, workers=1)
    whole = time.process_time() - start
    reached = fit.solution.diagnostics.figures["validation_chi2_per_point"]

    problem, plan, *_ = settle(options, as_problem(observation, (), {}), 0, Runner(1))
    keys = [(number, 0) for number in range(1, COUNT + 1)]
    blocks = [prepare(plan, keys[start : start + 8]) for start in range(0, COUNT, 8)]
    target = reached * points + 1
    ours = seconds_to(target, our_run(plan, blocks), np.inf)
    limit, rates, peers = max(5 * ours, 1), RATES, []
    for arguments in peer_inputs(problem, plan, blocks)[::-1]:
        rest = blocks[0][0].validation.rest[0]
        seconds, rate = peer_seconds(arguments, target - rest, limit, rates)
        rates, ratio = [rate] if seconds < np.inf else RATES, min(seconds, limit) / ours
        bounds = ("< ", "> ") if seconds == np.inf else ("", "")
        best = "" if seconds == np.inf else "L-BFGS, " if rate is None else f"Adam {rate}, "
        speed = COUNT / min(seconds, limit)
        peers.insert(0, f"{bounds[0]}{speed:.3g} ({best}{bounds[1]}{ratio:.1f}×)")
    shape = "-".join(map(str, plan.design.networks[0].widths))
    cells = [shape, make.__name__, points, plan.options.optimiser, f"{reached:.3f}"]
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


def main(cases=CASES):
    if hasattr(os, "sched_setaffinity"):
        cores = os.sched_getaffinity(0)
        os.sched_setaffinity(0, {max(cores)})
    print("| network | data | points | ours | validation χ²/N | replicas/s | JAX ", end="")
    print("| JAX, with our compression | whole fit |")
    with one_blas_thread():
        for case in cases:
            compare(*case)
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, cores)


if __name__ == "__main__":
    main()
