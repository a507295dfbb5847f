"""Gradient boosting. LightGBM grows the trees."""

from dataclasses import replace
from typing import Any

import numpy as np

from noansatz.data.arrays import Array
from noansatz.data.extras import optional
from noansatz.events.methods.base import Learnt, Method, amount, choice, count, method
from noansatz.events.methods.training import Training
from noansatz.events.stages.trees import Grown, Trees

_MOST_TREES = 1000
_PATIENCE = 20
MANY_EVENTS = 100_000


@method
class Boosting(Method):
    """Boosted decision trees.

    Attributes:
        trees: By default, as many as help on events held out.
        leaves: Of each tree; by default three, or a number that grows with that of the events.
        rate: The share of each tree that is added; by default it grows with the events.
        thresholds: "best", or "random" for one at random on each input, which is smoother.
    """

    trees: int | None = count(None)
    leaves: int | None = count(None)
    rate: float | None = amount(None)
    thresholds: str = choice("best", "random")

    complexity = "trees", (3, 10, 30, 100, 300, 1000, 3000)

    def _settings(self, events: Training) -> dict[str, Any]:
        growth = max(len(events) / 10_000, 1)
        is_random = self.thresholds == "random"
        return {
            "extra_trees": is_random,
            "objective": "binary" if events.is_binary else "l2",
            "num_leaves": max(self.leaves or min(round(16 * growth**0.4), 255), 2),
            "learning_rate": self.rate or min((0.12 if is_random else 0.06) * growth**0.3, 0.25),
            "min_data_in_leaf": min(20, len(events) // 20 + 1),
            "min_data_in_bin": 1,
            "feature_fraction_bynode": 0.5 if events.x.shape[1] > 4 else 1.0,
            "bagging_fraction": 0.7 if len(events) > 50 else 1.0,
            "bagging_freq": 2,
            "lambda_l2": 5.0 if len(events) > 50 else 0.5,
            "max_bin": 127 if events.is_binary else 255,
            "feature_pre_filter": False,
            "seed": events.seed,
            "num_threads": min(events.threads, len(events) // 20_000 + 1),
            "deterministic": True,
            "force_col_wise": True,
            "verbose": -1,
        }

    def learn(self, events: Training) -> Learnt:
        usual = self.grow(events)
        if self.leaves or usual.held_out is None or len(events) > MANY_EVENTS:
            return usual
        # Where the inputs merely add up, small trees do better.
        small = replace(self, leaves=3, rate=self.rate or 0.2).grow(events)
        return min(usual, small, key=lambda one: _held_out_loss(events, one.held_out))

    def grow(self, events: Training) -> Learnt:
        """With trees of one size."""
        lightgbm = optional("lightgbm", "events", "Boosting")
        settings = self._settings(events)
        data = lightgbm.Dataset(events.x, events.y, weight=events.w, params=settings)
        is_large = len(events) > MANY_EVENTS
        splits = [next(events.splits(10))] if is_large else list(events.splits(3))
        if self.trees or not splits:
            return Learnt(_trees_of(lightgbm.train(settings, data, self.trees or 1)))
        least_gain = 3e-4 if events.is_binary and not is_large else 1e-6
        stopping = [lightgbm.early_stopping(_PATIENCE, verbose=False, min_delta=least_gain)]
        most = _MOST_TREES if is_large or not events.is_binary else 250 + len(events) // 50
        trials = lightgbm.cv(
            settings, data, most, splits, callbacks=stopping, return_cvbooster=True
        )["cvbooster"]
        rounds = trials.best_iteration if trials.best_iteration > 0 else most
        held_out = np.full(len(events), np.nan)
        for booster, (_, unseen) in zip(trials.boosters, splits, strict=True):
            stage, unseen = _trees_of(booster, rounds), unseen[:: len(unseen) // MANY_EVENTS + 1]
            held_out[unseen] = stage.scores(events.x, unseen)
        if not is_large:  # All the events bear a few more trees than two thirds of them.
            stage = _trees_of(lightgbm.train(settings, data, round(1.2 * rounds)))
        return Learnt(
            stage, held_out, {"trees": len(stage.roots), "leaves": settings["num_leaves"]}
        )


def _held_out_loss(events: Training, scores: Any) -> float:
    rows = np.isfinite(scores)
    return float(events.w[rows] @ events.loss.value(scores[rows], events.y[rows]))


def _trees_of(booster: Any, rounds: int | None = None) -> Trees:
    text = booster.model_to_string(num_iteration=rounds).partition("end of trees")[0]
    return Trees.of([_tree(block) for block in text.split("\nTree=")[1:]])


def _tree(block: str) -> Grown:
    """A tree of LightGBM's text format, in which the child ~i is leaf i."""
    lines = dict(line.split("=", 1) for line in block.splitlines() if "=" in line)
    leaves = np.array(lines["leaf_value"].split(), float)
    inner = len(leaves) - 1

    def nodes(key: str, kind: type) -> Array:
        return np.array(lines[key].split()[:inner], kind)

    def children(key: str) -> Array:
        child = nodes(key, int)
        return np.where(child < 0, inner + ~child, child)

    splits = nodes("split_feature", int), nodes("threshold", float)
    arrays = (*splits, children("left_child"), children("right_child"))
    column, threshold, left, right = (np.append(a, np.full(len(leaves), -1)) for a in arrays)
    return Grown(column, threshold, left, right, np.append(np.zeros(inner), leaves))
