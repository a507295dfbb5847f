"""Inputs that give the answer away."""

import re
import warnings
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any

import numpy as np
from scipy.stats import rankdata

from noansatz.data.arrays import Array
from noansatz.events.judging.scores import Scores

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
    reasons = {}
    for name, whole in zip(names, x.T, strict=True):
        column = np.nan_to_num(whole[rows].astype(float), nan=-np.inf, neginf=-np.inf)
        if (column == column[0]).all():
            continue
        reason = _label_reason(name, column, y, weights) if is_binary else _target_reason(column, y)
        if reason:
            reasons[name] = reason
    return reasons


def _label_reason(name: str, column: Array, y: Array, weights: Array) -> str:
    ranks = rankdata(column, "min") - 1
    bins = (ranks * min(200, len(y) // 20) // len(y)).astype(int)
    # Each half is scored by the other's share of signal in the same bin.
    half, shares = np.arange(len(y)) % 2 == 0, np.empty(len(y))
    for seen in (half, ~half):
        signal, total = (np.bincount(bins[seen], w, bins.max() + 1) for w in (y[seen], None))
        shares[~seen] = ((signal + y.mean()) / (total + 1))[bins[~seen]]
    auc = Scores(shares, y).auc()
    alone = f"alone it gives an AUC of {auc.value:.3f}"
    if auc.value > 0.998:
        return alone
    if auc.value < 0.5 + 5 * auc.error:
        return ""
    if np.allclose(column, weights, rtol=1e-6, atol=0):
        return f"it is the weight, and {alone}"
    is_counter = (column == np.round(column)).all() and len(set(ranks)) > 0.98 * len(y)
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
