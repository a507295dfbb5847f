"""Single decision trees, and averages of them.

Each step from a node to its child is shrunk by 1 + λ / (events in the node), after Agarwal et
al., ICML 2022. Held-out events choose λ, so that small leaves count as far as they deserve to.
"""

from dataclasses import replace
from typing import ClassVar

import numpy as np
from scipy.special import ndtri

from noansatz.data.arrays import Array
from noansatz.events.methods.base import Learnt, Method, amount, choice, count, method
from noansatz.events.methods.growing.nodes import Grower, Nodes
from noansatz.events.methods.growing.rules import Rules
from noansatz.events.methods.training import Training
from noansatz.events.stages.base import Chain, Stage, Sum
from noansatz.events.stages.columns import Affine, Logit
from noansatz.events.stages.trees import Trees
from noansatz.methods.running import Runner, stream
from noansatz.networks.dense.activations import sigmoid

_LEAF_SIZES = "leaf_size", (1000, 300, 100, 30, 10, 3, 1)
_SHRINKAGES = np.array([0.1, 1, 3, 10, 30, 100, 300, 1000, 3000])
_MOST_PER_TREE, _MOST_TRIED = 100_000, 30_000
_SOFTNESS = 2.0
_CUTS = 1 / (1 + np.exp(np.linspace(-4, 4, 17)))
_LEAST_CORRELATION, _MOST_PAIRS = 0.3, 50


def _learnt(events: Training, trees: list[Nodes], rows: Array, tried: Array) -> Learnt:
    """The mean of the trees, from the held-out scores of some rows at each shrinkage."""
    w = events.w[rows]
    if events.is_binary:  # The rows may favour the rarer class.
        labels = events.y[rows].astype(int)
        w = w / np.bincount(labels, w)[labels]
    best = int(np.argmin(w @ (tried - events.y[rows, None]) ** 2))
    mean = Trees.of([tree.shrunk(_SHRINKAGES[best]) for tree in trees], 1 / len(trees))
    finish = Logit() if events.is_binary else Chain(())
    held_out = np.full(len(events), np.nan)
    held_out[rows] = finish(tried[:, best])
    leaves = (len(mean.left) // len(trees) + 1) // 2
    facts = {"leaves": leaves, "shrinkage": float(_SHRINKAGES[best])}
    return Learnt(Chain((mean, finish)), held_out, facts)


@method
class _OneTree(Method):
    leaf_size: int | None = count(None)

    complexity = _LEAF_SIZES
    most_events = 1_000_000
    by_entropy: ClassVar[bool] = False

    def _pruned(self, tree: Nodes) -> Nodes:
        raise NotImplementedError

    def learn(self, events: Training) -> Learnt:
        n = len(events)
        size = min(
            self.leaf_size or round(max(n**0.2, n / 4000) if events.is_binary else n**0.1), n
        )
        grower, w = Grower(events.x, events.y), events.counted_weights
        # Many light events are no better than a few.
        least = 0.999 * size * w.mean()
        rules = Rules(size, least, events.x.shape[1], False, self.by_entropy, _SOFTNESS)

        def grown(rows: Array) -> Nodes:
            return self._pruned(grower.grow(rows, w, rules, stream(events.seed)))

        rows, tried = [np.zeros(0, int)], [np.zeros((0, len(_SHRINKAGES)))]
        for seen, unseen in events.splits(3):
            tree, unseen = grown(seen), unseen[:: len(unseen) // _MOST_TRIED + 1]
            rows.append(unseen)
            tried.append(tree.values(_SHRINKAGES)[tree.reached(events.x[unseen])])
            if sum(map(len, rows)) > _MOST_TRIED / 2:
                break
        whole = grown(np.arange(len(events)))
        return _learnt(events, [whole], np.concatenate(rows), np.concatenate(tried))


@method
class Tree(_OneTree):
    """One tree by CART: Gini or least-squares splits.

    Attributes:
        leaf_size: The fewest events in a leaf; by default it grows with their number.
        pruning: The cost of a leaf, in cost-complexity pruning.
    """

    pruning: float = amount(0.0, may_be_zero=True)

    def _pruned(self, tree: Nodes) -> Nodes:
        explained = tree.weight / tree.weight[0] * tree.mean**2
        return tree.pruned(self.pruning - explained[:, None])


@method
class C45(_OneTree):
    """One tree with entropy splits, pruned by the pessimistic errors of C4.5.

    C4.5 counts the errors of a cut at ½. Here a branch stays if it helps at any cut on the score.

    Attributes:
        leaf_size: The fewest events in a leaf; by default it grows with their number.
        confidence: The chance that a leaf is worse than it is taken to be. Less prunes more.
    """

    confidence: float = amount(0.25, below=1)

    regresses = False
    by_entropy = True

    def _pruned(self, tree: Nodes) -> Nodes:
        z, n = -ndtri(self.confidence), tree.weight[:, None]

        def feared(share: Array) -> Array:
            """Wilson's upper limit on a count, with the correction for continuity."""
            seen = np.minimum(n * share[:, None] + 0.5, n)
            reach = z * np.sqrt(seen * (n - seen) / n + z**2 / 4)
            return n * (seen + z**2 / 2 + reach) / (n + z**2)

        lost, admitted = (1 - _CUTS) * feared(tree.mean), _CUTS * feared(1 - tree.mean)
        return tree.pruned(np.minimum(lost, admitted))


@method
class Forest(Method):
    """A random forest: trees on resampled events, each split among a few of the inputs.

    Attributes:
        leaf_size: The fewest events in a leaf; by default two, and up to four for many events.
        share: Of the inputs that a split may use; by default a little more than the root of their
            number, or half of them for a regression.
        thresholds: "best" as in Breiman's forest; "random" for one at random on each input, which
            is smoother and faster; or "mixed", with the best in every third tree.
        splits: "oblique" also offers the differences of correlated inputs; "plain" does not.
        correction: With "residuals", a third of the trees learn what the others miss out of bag,
            which removes much of a forest's bias; or "none".
    """

    trees: int = count(300)
    leaf_size: int | None = count(None)
    share: float | None = amount(None, below=1)
    thresholds: str = choice("mixed", "best", "random")
    splits: str = choice("oblique", "plain")
    correction: str = choice("residuals", "none")

    complexity = _LEAF_SIZES
    most_events = 1_000_000

    def _usual_inputs(self, inputs: int, is_binary: bool) -> int:
        return round(1.25 * inputs**0.5) if is_binary else inputs // 2 + 1

    def learn(self, events: Training) -> Learnt:
        widening = _with_differences(events) if self.splits == "oblique" else Chain(())
        events = replace(events, x=widening.run(events.x, dtype=events.x.dtype))
        size = self.leaf_size or max(min(len(events), _MOST_PER_TREE) // 25_000, 2)
        has_enough = self.trees >= 15 and min(map(len, events.groups)) >= 50
        later = self.trees // 3 if self.correction == "residuals" and has_enough else 0
        learnt = self._average(events, range(self.trees - later), size)
        if later:
            learnt = self._corrected(events, learnt, range(self.trees - later, self.trees), size)
        return replace(learnt, stage=Chain((widening, learnt.stage)))

    def _corrected(self, events: Training, first: Learnt, indices: range, size: int) -> Learnt:
        """Adds a forest of what the first misses out of bag: for log odds, a Newton step."""
        held_out = np.array(first.held_out)
        rows = np.flatnonzero(np.isfinite(held_out))
        some = events.part(rows)
        mean = sigmoid(held_out[rows]) if events.is_binary else held_out[rows]
        variance = mean * (1 - mean) if events.is_binary else 1.0
        misses = replace(some, y=(some.y - mean) / variance, w=some.w * variance, is_binary=False)
        second = self._average(misses.balanced(), indices, 5 * size)
        held_out[rows] += second.held_out
        return Learnt(Sum((first.stage, second.stage), np.ones(2)), held_out, first.facts)

    def _average(self, events: Training, indices: range, size: int) -> Learnt:
        x, rows, grower = events.x, events.first(_MOST_TRIED), Grower(events.x, events.y)
        inputs = self._usual_inputs(x.shape[1], events.is_binary)
        inputs = max(int(self.share * x.shape[1]), 1) if self.share else inputs

        def grown(index: int) -> tuple[Nodes, Array, Array]:
            """A tree, which of the tried rows it did not see, and the leaves that they reach."""
            random = stream(events.seed, index)
            drawn = random.integers(len(x), size=min(len(x), _MOST_PER_TREE))
            times = np.bincount(drawn, minlength=len(x))
            is_random = {"mixed": index % 3 > 0, "random": True, "best": False}[self.thresholds]
            rules = Rules(min(size, len(x)), 0.0, inputs, is_random)
            tree = grower.grow(np.flatnonzero(times), times * events.w, rules, random)
            unseen = np.flatnonzero(times[rows] == 0)
            return tree, unseen, tree.reached(x[rows[unseen]])

        found = Runner(events.workers).map(grown, indices)
        sums, votes = np.zeros((len(rows), len(_SHRINKAGES))), np.zeros(len(rows))
        for tree, unseen, leaves in found:
            sums[unseen] += tree.values(_SHRINKAGES)[leaves]
            votes[unseen] += 1
        some, trees = votes > 0, [one[0] for one in found]
        return _learnt(events, trees, rows[some], sums[some] / votes[some, None])


def _with_differences(events: Training) -> Stage:
    """Appends the direction in which each of the most correlated pairs of inputs is narrow.

    Cuts on single inputs would need a staircase to follow it.
    """
    sample = events.x[:_MOST_TRIED].astype(float)
    size, spreads = sample.shape[1], np.where(np.ptp(sample, axis=0), sample.std(axis=0), np.inf)
    sample = (sample - sample.mean(axis=0)) / spreads
    correlations = np.triu(sample.T @ sample / len(sample), 1)
    first, second = np.nonzero(abs(correlations) > _LEAST_CORRELATION)
    closest = np.argsort(-abs(correlations[first, second]), kind="stable")[: min(size, _MOST_PAIRS)]
    first, second, units = first[closest], second[closest], np.diag(1 / spreads)
    differences = units[:, first] - np.sign(correlations[first, second]) * units[:, second]
    matrix = np.hstack([np.eye(size), differences])
    return Affine(matrix, np.zeros(matrix.shape[1])) if len(closest) else Chain(())


@method
class Bagging(Forest):
    """Trees on resampled events, each split among all the inputs."""

    trees: int = count(100)
    leaf_size: int | None = count(5)
    thresholds: str = choice("best", "random", "mixed")
    splits: str = choice("plain", "oblique")
    correction: str = choice("none", "residuals")

    def _usual_inputs(self, inputs: int, is_binary: bool) -> int:
        return inputs
