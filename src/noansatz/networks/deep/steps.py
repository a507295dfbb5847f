"""The steps of a tape, forwards and backwards."""

import math

import numpy as np

from noansatz.data.arrays import Array
from noansatz.networks.compiling import inlined, piece
from noansatz.networks.deep import program as kinds
from noansatz.networks.deep.eights import eight_numbers, eight_of, plus_product
from noansatz.networks.deep.program import ROWS_AT_ONCE
from noansatz.networks.lanes import load, spread, store
from noansatz.networks.padding import WIDTH


@piece
def affine(step: Array, indices: Array, entries: Array, registers: Array, adding: bool) -> None:
    """results = matrix @ operand + offset, or with `adding`, results += the same."""
    count, columns = step[1], step[2]
    results, operand, matrix = indices[step[3] :], indices[step[4] :], entries[step[6] :]
    if step[0] == kinds.SPARSE:
        ends, factors = indices[step[5] :], matrix[count:]
        for row in range(count):
            total = load(registers, results[row]) if adding else spread(matrix[row])
            for k in range(np.uint32(ends[row]), np.uint32(ends[row + 1])):
                total = total + factors[k] * load(registers, operand[k])
            store(registers, results[row], total)
        return
    for row in range(0, count, ROWS_AT_ONCE):
        panel = matrix[row * (columns + 1) :]
        sums = plus_product(eight_of(spread(0.0)), spread(1.0), eight_numbers(panel, 0))
        for k in range(columns):
            factors8 = eight_numbers(panel, (k + 1) * ROWS_AT_ONCE)
            sums = plus_product(sums, load(registers, operand[k]), factors8)
        for k in range(ROWS_AT_ONCE):
            target = results[row + k]
            store(registers, target, sums[k] + load(registers, target) if adding else sums[k])


@piece
def elementwise(step: Array, indices: Array, values: Array, partials: Array) -> None:
    """The results, and their derivatives by both operands."""
    kind = step[0]
    results, first, second = indices[step[3] :], indices[step[4] :], indices[step[5] :]
    for k in range(step[1]):
        i, a, b = results[k], load(values, first[k]), load(values, second[k])
        if kind == kinds.MULTIPLY:
            value, by_a, by_b = a * b, b, a
        elif kind == kinds.DIVIDE:
            value, by_a, by_b = a / b, 1.0 / b, -a / (b * b)
        elif kind == kinds.EXP:
            value = np.exp(a)
            by_a, by_b = value, spread(0.0)
        elif kind in (kinds.ADD, kinds.SUBTRACT):
            by_a, by_b = spread(1.0), spread(1.0 if kind == kinds.ADD else -1.0)
            value = a + by_b * b
        else:
            for lane in range(WIDTH):
                found = _single(kind, values[first[k], lane], values[second[k], lane])
                values[i, lane], partials[i, 0, lane], partials[i, 1, lane] = found
            continue
        store(values, i, value)
        store(partials, (i, 0), by_a)
        store(partials, (i, 1), by_b)


@piece
def elementwise_reverse(step: Array, indices: Array, partials: Array, adjoints: Array) -> None:
    results, first, second = indices[step[3] :], indices[step[4] :], indices[step[5] :]
    for k in range(step[1]):
        i, a, b = results[k], first[k], second[k]
        store(adjoints, a, load(adjoints, a) + load(adjoints, i) * load(partials, (i, 0)))
        store(adjoints, b, load(adjoints, b) + load(adjoints, i) * load(partials, (i, 1)))


@piece
def _single(kind: int, a: float, b: float) -> tuple[float, float, float]:
    if kind == kinds.DEVIANCE:
        return _deviance(a, b)
    if kind == kinds.POWER:
        return a**b, b * a ** (b - 1), a**b * math.log(a) if a > 0 else 0.0
    if kind == kinds.LOGADDEXP:
        value = max(a, b) + math.log1p(math.exp(-abs(a - b)))
        return value, math.exp(a - value), math.exp(b - value)
    if kind == kinds.EXPM1:
        return math.expm1(a), math.exp(a), 0.0
    if kind == kinds.LOG:
        return math.log(a), 1 / a, 0.0
    if kind == kinds.LOG1P:
        return math.log1p(a), 1 / (1 + a), 0.0
    if kind == kinds.SIN:
        return math.sin(a), math.cos(a), 0.0
    if kind == kinds.COS:
        return math.cos(a), -math.sin(a), 0.0
    if kind == kinds.TANH_STEP:
        return math.tanh(a), 1 - math.tanh(a) ** 2, 0.0
    if kind == kinds.ARCTAN_STEP:
        return math.atan(a), 1 / (1 + a * a), 0.0
    if kind == kinds.ARCSINH:
        return math.asinh(a), 1 / math.sqrt(1 + a * a), 0.0
    return (a > 0) - 1.0 * (a < 0), 0.0, 0.0


@inlined
def _deviance(expected: float, counts: float) -> tuple[float, float, float]:
    if counts == 0:
        return math.sqrt(2 * expected), 1 / math.sqrt(2 * expected), 0.0
    excess = expected / counts - 1
    if abs(excess) < 1e-5:
        return math.sqrt(counts) * excess * (1 - excess / 3), 1 / math.sqrt(counts), 0.0
    value = math.copysign(math.sqrt(2 * counts * (excess - math.log(expected / counts))), excess)
    return value, (1 - counts / expected) / value, 0.0
