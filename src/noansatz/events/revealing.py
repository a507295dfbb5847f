"""Inputs that give the answer away."""

import re
import warnings
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
from scipy.stats import rankdata

from noansatz.data.arrays import Array

_FEWEST, _MOST = 200, 20_000
_BOOKKEEPING = re.compile(r"(?i:weight|wgt)|(?:^|_)(?i:id|index|run|event|evt|w)$|[a-z]I[dD]$")


class RevealingInputWarning(UserWarning):
    """An input tells the label or the target in a way that real data will not."""


def revealing_inputs(
    x: Array, y: Array, weights: Array, names: Sequence[str], is_binary: bool
) -> dict[str, str]:
    """The suspect inputs by name, each with the reason. `y` is 0 or 1, or a target."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(weights))[:_MOST]
    y, weights = y[rows].astype(float), weights[rows]
    if len(y) < _FEWEST or (is_binary and min(y.sum(), len(y) - y.sum()) < _FEWEST / 8):
        return {}
    # The two halves of the background, and of the signal.
    cells = [np.flatnonzero(y == label)[half::2] for label in (0, 1) for half in (0, 1)]
    reasons = {}
    for name, whole in zip(names, x.T, strict=True):
        column = np.fmax(whole[rows], -np.inf, dtype=float)
        if (column == column[0]).all():
            continue
        reason = (
            _label_reason(name, column, cells, weights) if is_binary else _target_reason(column, y)
        )
        if reason:
            reasons[name] = reason
    return reasons


def _lone_auc(column: Array, cells: list[Array]) -> float:
    """Each half of the events is scored by the other's share of signal in the same bin."""
    edges = np.unique(np.sort(column)[:: max(len(column) // 200, 20)])
    # An edge has a bin to itself, so that a common value is not mixed with a rare one.
    edges = np.r_[np.column_stack([edges, np.nextafter(edges, np.inf)]).ravel(), np.inf]
    counts = np.diff([np.searchsorted(np.sort(column[rows]), edges) for rows in cells])
    background, signal = counts.reshape(2, 2, -1)
    shares = ((signal + signal.sum() / len(column)) / (signal + background + 1))[::-1].ravel()
    ranks = np.unique(shares, return_inverse=True)[1]
    background, signal = (
        np.bincount(ranks, one.ravel()) / one.sum() for one in (background, signal)
    )
    return float(signal @ (np.cumsum(background) - background / 2))


def _label_reason(name: str, column: Array, cells: list[Array], weights: Array) -> str:
    auc = _lone_auc(column, cells)
    alone = f"alone it gives an AUC of {auc:.3f}"
    if auc > 0.998:
        return alone
    error_by_chance = np.sqrt(sum(1 / (2 * len(rows)) for rows in cells[::2]) / 12)
    if auc < 0.5 + 5 * error_by_chance:
        return ""
    if (abs(column - weights) <= 1e-6 * abs(weights)).all():
        return f"it is the weight, and {alone}"
    is_whole = ((column == np.round(column)) & (column <= 2.0**64)).all()
    is_counter = is_whole and len(np.unique(column)) > 0.98 * len(column)
    if is_counter or _BOOKKEEPING.search(name):
        return f"it looks like an id or a weight, and {alone}"
    return ""


def _target_reason(column: Array, y: Array) -> str:
    if np.ptp(y) and abs(np.corrcoef(rankdata(column), rankdata(y))[0, 1]) > 0.99999:
        return "it puts the events in the very order of the target"
    return ""


def warn_of_revealing(x: Array, y: Array, weights: Array, names: Any, is_binary: bool) -> None:
    if reasons := revealing_inputs(x, y, weights, names, is_binary):
        warnings.warn(revealed(reasons), RevealingInputWarning, stacklevel=4)


def unwarned() -> AbstractContextManager[Any]:
    """For training on inputs that have been checked already."""
    return warnings.catch_warnings(action="ignore", category=RevealingInputWarning)


def revealed(reasons: dict[str, str]) -> str:
    """The reasons as a sentence."""
    listed = "; ".join(f"{name!r} ({reason})" for name, reason in reasons.items())
    return f"{'an input reveals' if len(reasons) == 1 else 'inputs reveal'} the answer: {listed}"
