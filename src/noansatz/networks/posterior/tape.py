"""Exact residuals, from a list of operations."""

import math

import numpy as np

from noansatz.data.arrays import Array
from noansatz.networks.compiling import inlined, piece
from noansatz.networks.posterior.arrays import Tape

NAMES = (
    *("add", "subtract", "multiply", "divide", "power", "logaddexp", "deviance", "exp", "expm1"),
    *("log", "log1p", "sin", "cos", "tanh", "arctan", "arcsinh", "sign", "matrix"),
)
_ADD, _SUBTRACT, _MULTIPLY, _DIVIDE, _POWER, _LOGADDEXP, _DEVIANCE, _EXP, _EXPM1 = range(9)
_LOG, _LOG1P, _SIN, _COS, _TANH, _ARCTAN, _ARCSINH, _SIGN, _MATRIX = range(9, 18)


@inlined
def _deviance(expected: float, counts: float) -> float:
    half_square = expected - counts - (counts * math.log(expected / counts) if counts else 0.0)
    return (
        math.copysign(math.sqrt(2 * abs(half_square)), expected - counts)
        if expected >= 0
        else np.nan
    )


@inlined
def _operate(code: int, a: float, b: float) -> float:
    if code == _ADD:
        return a + b
    if code == _SUBTRACT:
        return a - b
    if code == _MULTIPLY:
        return a * b
    if code == _DIVIDE:
        return a / b
    if code == _POWER:
        return a * a if b == 2 else a**b
    if code == _LOGADDEXP:
        return np.logaddexp(a, b)
    if code == _DEVIANCE:
        return _deviance(a, b)
    if code == _EXP:
        return math.exp(a)
    if code == _EXPM1:
        return math.expm1(a)
    if code == _LOG:
        return math.log(a)
    if code == _LOG1P:
        return math.log1p(a)
    if code == _SIN:
        return math.sin(a)
    if code == _COS:
        return math.cos(a)
    if code == _TANH:
        return math.tanh(a)
    if code == _ARCTAN:
        return math.atan(a)
    if code == _ARCSINH:
        return math.asinh(a)
    return np.sign(a)


@piece
def run(tape: Tape, memory: Array) -> None:
    """Do the operations on `memory`, which starts with the state."""
    for k in range(len(tape.steps)):
        code, out, size = tape.steps[k, 0], tape.steps[k, 1], tape.steps[k, 2]
        a, b = tape.steps[k, 3], tape.steps[k, 5]
        if code == _MATRIX:
            for i in range(size):
                value = 0.0
                for entry in range(tape.row_starts[b + i], tape.row_starts[b + i + 1]):
                    value += tape.entries[entry] * memory[a + tape.columns[entry]]
                memory[out + i] = value
        else:
            stride_a, stride_b = int(tape.steps[k, 4] > 1), int(tape.steps[k, 6] > 1)
            for i in range(size):
                memory[out + i] = _operate(code, memory[a + i * stride_a], memory[b + i * stride_b])
