"""Positive weights with the same distributions as signed ones.

An event gets |w| times the mean sign of the events around it, after Nachman and Thaler,
Phys. Rev. D 102 (2020) 076004. Every method can train on those, and no weight is ignored.
"""

from dataclasses import replace

import numpy as np

from noansatz.events.methods.boosting import Boosting
from noansatz.events.methods.training import Training

_LEAST_SIGN = 0.01


def without_negative_weights(events: Training) -> Training:
    w = abs(events.w)
    for rows in events.groups:
        is_positive = events.w[rows] > 0
        if is_positive.all():
            continue
        x = events.x[rows]
        if not events.is_binary:
            x = np.column_stack([x, events.y[rows]])
        signs = replace(
            events, x=x, y=is_positive * 1.0, w=w[rows] / w[rows].mean(), is_binary=True
        )
        log_odds = Boosting(leaves=8, rate=0.1).learn(signs).stage.scores(x)
        w[rows] *= np.maximum(np.tanh(log_odds / 2), _LEAST_SIGN)
    return replace(events, w=w)
