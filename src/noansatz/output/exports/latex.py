"""A curve for a paper: a table of values, or a formula."""

import math
import re
from collections.abc import Iterator, Mapping
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.polynomial.chebyshev import chebvander

from noansatz.data.arrays import Array
from noansatz.data.errors import InputError
from noansatz.output.exports.points import Values
from noansatz.output.extent import Extent, rounded
from noansatz.output.wording import printable
from noansatz.results.rounding import with_error

_MOST_TERMS = 32
# In units of the band. A mean of samples is rough at the level of their sampling noise.
_AIM, _WORST_MISS = 0.008, 0.25
_CHECKED_POINTS = 800
_SPECIAL = {
    **{letter: "\\" + letter for letter in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
}


def _text(text: str) -> str:
    return "".join(_SPECIAL.get(letter, letter) for letter in printable(text))


def _mathematics(number: str | float) -> str:
    text = (number if isinstance(number, str) else f"{number:.15g}").replace("±", r"\pm")
    return re.sub(r"e([-+]?\d+)", lambda power: rf"\times 10^{{{int(power[1])}}}", text)


def _tabular(header: list[str], rows: list[list[str]]) -> str:
    head, *body = (" & ".join(row) + r" \\" for row in (header, *rows))
    begin = r"\begin{tabular}{" + "r" * len(header) + "}"
    return "\n".join([begin, r"\hline", head, r"\hline", *body, r"\hline", r"\end{tabular}", ""])


def latex_table(values: Values) -> str:
    """For each curve, a tabular of x and the value with its error."""
    tables = []
    for name, points in values.points.items():
        results = map(with_error, values.means[name], values.errors[name], strict=True)
        rows = [
            [f"${_mathematics(cell)}$" for cell in (*point, result)]
            for point, result in zip(points.tolist(), results, strict=True)
        ]
        columns = range(1, points.shape[1] + 1)
        header = ["$x$"] if len(columns) == 1 else [f"$x_{{{column}}}$" for column in columns]
        tables.append(_tabular([*header, _text(name)], rows))
    return "% Errors are one standard deviation, and correlated between rows.\n" + "\n".join(tables)


class _Series(NamedTuple):
    coefficients: Array
    exponentiated: bool
    miss: float


class _Formula(NamedTuple):
    shift: float | None
    mean: _Series
    variance: _Series


def latex_formulas(extents: Mapping[str, Extent], ranges: list[tuple[float, float]]) -> str:
    """For each curve, the mean and the variance as short Chebyshev series."""
    parts = []
    for (name, extent), (low, high) in zip(extents.items(), ranges, strict=True):
        found = [
            one
            for one in _formulas(extent, low, high)
            if max(one.mean.miss, one.variance.miss) < _WORST_MISS
        ]
        if not found:
            raise InputError(
                f"no formula of up to {_MOST_TERMS} terms follows {name!r} within "
                f"{_WORST_MISS:.0%} of its band. Export a table, or a narrower range"
            )
        best = min(found, key=lambda one: _cost(one.mean) + _cost(one.variance))
        parts.append(_written(name, best, low, high))
    return "\n".join(parts)


def _cost(series: _Series) -> float:
    """Short of the aim, thirty more terms must halve the miss."""
    shortfall = 0 if series.miss <= _AIM else 3 + np.log2(series.miss / _AIM)
    return shortfall + len(series.coefficients) / 30


def _formulas(extent: Extent, low: float, high: float) -> Iterator[_Formula]:
    """A formula for each scale of x, linear or ln(x + shift), on which there is one."""
    shifts = (high - low) * 10.0 ** -np.arange(0, 3.1, 0.5)
    logarithmic = [*rounded(shifts, shifts), *[0.0] * (low > 0)] if low >= 0 else []
    even = (1 - np.cos(np.linspace(0, np.pi, _CHECKED_POINTS))) / 2
    marks = extent.curve.landmarks(low, high)
    for shift in [None, *logarithmic]:
        if shift is None:
            way = np.r_[even, (marks - low) / (high - low)]
            x = low + (high - low) * way
        else:
            span = np.log((high + shift) / (low + shift))
            way = np.r_[even, np.log((marks + shift) / (low + shift)) / span]
            x = (low + shift) * np.exp(span * way) - shift
        basis = chebvander(2 * way - 1, _MOST_TERMS - 1)
        estimate = extent.curve.at(np.clip(x, low, high))
        mean, width = estimate.value, estimate.std
        # Where a constraint closes the band, no series could follow it to the last digit.
        band = np.maximum(width, (len(extent.pinned) > 0) * np.median(width) / 10) + 1e-150
        if np.isfinite(mean + width).all():
            yield _Formula(shift, _series(basis, mean, band), _series(basis, width**2, 2 * band**2))


def _series(basis: Array, values: Array, scale: Array) -> _Series:
    forms = [(values, scale, False)]
    if (values > _WORST_MISS * scale).all():
        forms.append((np.log(values), scale / values, True))
    found = []
    for terms, (target, unit, exponentiated) in product(range(1, _MOST_TERMS + 1), forms):
        exact = np.linalg.lstsq(basis[:, :terms] / unit[:, None], target / unit)[0]
        coefficients = rounded(exact, np.full(terms, _AIM * unit.min() / 2 / terms))
        fitted = basis[:, :terms] @ coefficients
        with np.errstate(over="ignore"):
            miss = abs(((np.exp(fitted) if exponentiated else fitted) - values) / scale).max()
        found.append(_Series(coefficients, exponentiated, float(miss)))
    return min(found, key=lambda one: (one.miss >= _WORST_MISS, _cost(one)))


def _written(name: str, formula: _Formula, low: float, high: float) -> str:
    def series(one: _Series, symbol: str) -> str:
        total = rf"\sum_{{k=0}}^{{{len(one.coefficients) - 1}}} {symbol}_k T_k(t)"
        return rf"\exp {total}" if one.exponentiated else total

    def cell(one: _Series, k: int) -> str:
        return f"${_mathematics(one.coefficients[k])}$" if k < len(one.coefficients) else ""

    def stated(one: _Series) -> float:
        return math.ceil(120 * one.miss + 1e-9) / 100

    scale = "x" if formula.shift is None else rf"\ln(x + {_mathematics(formula.shift)})"
    a, b = _mathematics(low), _mathematics(high)
    terms = max(len(formula.mean.coefficients), len(formula.variance.coefficients))
    rows = [[str(k), cell(formula.mean, k), cell(formula.variance, k)] for k in range(terms)]
    return "\n".join(
        [
            rf"The mean $f$ of {_text(name)}, and its standard deviation $\sigma$, are",
            rf"\[ f(x) = {series(formula.mean, 'a')}, \qquad",
            rf"   \sigma^2(x) = {series(formula.variance, 'b')}, \]",
            rf"\[ t = 2\,\frac{{u(x) - u({a})}}{{u({b}) - u({a})}} - 1, \qquad u(x) = {scale}, \]",
            rf"where $T_k$ are the Chebyshev polynomials. For ${a} \le x \le {b}$ only, these",
            rf"give $f$ within ${stated(formula.mean)}\,\sigma$ "
            rf"and $\sigma$ within ${stated(formula.variance)}\,\sigma$.",
            "",
            _tabular(["$k$", "$a_k$", "$b_k$"], rows),
        ]
    )
