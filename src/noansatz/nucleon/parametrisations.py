"""Published parametrisations of the Sachs form factors, as formulas in Q²."""

import json
from collections.abc import Callable, Sequence
from functools import cache, partial
from importlib.resources import files
from typing import Any

import numpy as np

from noansatz.model.unknowns import Parameter
from noansatz.nucleon.constants import MU_N, NEUTRON_MASS, PROTON_MASS, SACHS, dipole, tau
from noansatz.nucleon.paper.published import APPENDIX_WEIGHTS

_MASSES = {"GEp": PROTON_MASS, "GMp": PROTON_MASS, "GEn": NEUTRON_MASS, "GMn": NEUTRON_MASS}
_APPENDIX_SETS = {"GEp": "gep_tpe", "GMp": "gmp_tpe", "GEn": "gen_2009", "GMn": "gmn_2009"}
_YE_ERROR_JOINS = 1e-3, 100.0


@cache
def _coefficients(key: str) -> dict[str, Any]:
    path = files("noansatz.nucleon") / "tables" / "parametrisations.json"
    return json.loads(path.read_text(encoding="utf-8"))[key]


def _polynomial(coefficients: Sequence[float], u: Any) -> Any:
    total = coefficients[-1]
    for coefficient in coefficients[-2::-1]:
        total = total * u + coefficient
    return total


def _rational(terms: dict[str, Any], t: Any) -> Any:
    return _polynomial([terms.get("a0", 1), *terms["a"]], t) / _polynomial([1, *terms["b"]], t)


def _galster_shape(a: float, b: float, q2: Any) -> Any:
    t = tau(q2, NEUTRON_MASS)
    return a * t / (1 + b * t)


def _dipoles(q2: Any) -> dict[str, Any]:
    return {name: (name != "GEn") * dipole(q2) for name in SACHS}


def _galster(q2: Any) -> dict[str, Any]:
    shape = _galster_shape(-MU_N, _coefficients("galster1971")["p"], q2)
    return _dipoles(q2) | {"GEn": shape * dipole(q2)}


def _rationals(key: str, q2: Any) -> dict[str, Any]:
    return {
        name: _rational(terms, tau(q2, _MASSES[name]))
        if "a" in terms
        else _galster_shape(terms["A"], terms["B"], q2) * dipole(q2)
        for name, terms in _coefficients(key).items()
        if name in SACHS
    }


def _bbba07(q2: Any) -> dict[str, Any]:
    terms, kelly = _coefficients("bbba07"), _coefficients("kelly2004")["GEn"]

    def correction(name: str) -> Any:
        # ξ = 2/(1 + √(1 + 1/τ)), in a form that holds at Q² = 0.
        t = tau(q2, _MASSES[name])
        xi = 2 * np.sqrt(t) / (np.sqrt(t) + np.sqrt(1 + t))
        through = np.polynomial.polynomial.polyfit(np.linspace(0, 1, 7), terms[name]["p"], 6)
        return _polynomial([terms[name]["p"][0], *through[1:]], xi)

    found = {n: correction(n) * _rational(terms[n], tau(q2, PROTON_MASS)) for n in ("GEp", "GMp")}
    found["GEn"] = correction("GEn") * found["GEp"] * _galster_shape(kelly["A"], kelly["B"], q2)
    return found | {"GMn": correction("GMn") * found["GMp"]}


def _ye(q2: Any) -> dict[str, Any]:
    terms = _coefficients("ye2018")
    root, centre = np.sqrt(terms["tcut"] + q2), np.sqrt(terms["tcut"] - terms["t0"])
    z = (root - centre) / (root + centre)
    # They publish no correlations. One shift of each whole curve stands for them.
    return {
        name: _polynomial(terms["a"][name], z)
        + Parameter(name, (0, 1)) * _ye_error(terms, name, q2) * dipole(q2)
        for name in SACHS
    }


def _ye_error(terms: dict[str, Any], name: str, q2: Any) -> Any:
    """δG/μG_D. Below the first join it is proportional to Q², as in their look-up tables."""
    low, high = _YE_ERROR_JOINS
    above_low, above_high = ((1 + np.sign(q2 - join)) / 2 for join in _YE_ERROR_JOINS)
    held = low * (1 - above_low) + q2 * (above_low - above_high) + high * above_high
    middle = 10 ** _polynomial(terms["error_mid"][name], np.log10(held))
    scale, start, level = terms["error_high"][name]
    beyond = np.log10(high * (1 - above_high) + q2 * above_high)
    tail = 10 ** (scale * np.sqrt(beyond - start) + level)
    return middle * (q2 / low * (1 - above_low) + above_low - above_high) + tail * above_high


def _graczyk(q2: Any) -> dict[str, Any]:
    found = {}
    for name, key in _APPENDIX_SETS.items():
        *weights, output = APPENDIX_WEIGHTS[key]
        units = len(weights) // 3
        for k, weight in enumerate(weights[2 * units :]):
            slope, offset = weights[2 * k : 2 * k + 2]
            output = output + weight * (1 + np.tanh((slope * q2 + offset) / 2)) / 2
        found[name] = output if name == "GEn" else output * dipole(q2)
    return found


PARAMETRISATIONS: dict[str, Callable[[Any], dict[str, Any]]] = {
    "dipole": _dipoles,
    "galster": _galster,
    "kelly": partial(_rationals, "kelly2004"),
    "amt": partial(_rationals, "amt2007"),
    "bbba05": partial(_rationals, "bbba05"),
    "bbba07": _bbba07,
    "ye": _ye,
    "graczyk": _graczyk,
}
"""Each gives G_E and G_M/μ by name."""
