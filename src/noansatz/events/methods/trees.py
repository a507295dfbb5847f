"""Single decision trees, and averages of them. scikit-learn grows them.

Each step from a node to its child is shrunk by 1 + λ / (events in the node), after Agarwal et
al., ICML 2022. Held-out events choose λ, so that small leaves count as far as they deserve to.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy.special import betaincinv
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from noansatz.data.arrays import Array
from noansatz.events.methods.base import Learnt, Method, amount, choice, count, method
from noansatz.events.methods.training import Training
from noansatz.events.stages.base import Chain
from noansatz.events.stages.columns import Logit
from noansatz.events.stages.trees import Grown, Trees
from noansatz.methods.running import Runner, stream

_LEAF_SIZES = "leaf_size", (1000, 300, 100, 30, 10, 3, 1)
_SHRINKAGES = np.array([0.3, 3, 10, 30, 100, 300])
_MOST_PER_TREE, _MOST_TRIED = 100_000, 30_000


class _Counted(NamedTuple):
    """A tree, and the events in each of its nodes."""

    tree: Grown
    counts: Array

    @classmethod
    def of(cls, model: Any) -> "_Counted":
        tree = model.tree_
        arrays = tree.feature, tree.threshold, tree.children_left, tree.children_right
        grown = Grown(*map(np.array, (*arrays, tree.value[:, 0, -1])))
        return cls(grown, tree.weighted_n_node_samples.copy())

    def values(self, shrinkages: Array) -> Array:
        """(nodes, shrinkages) values. Pruned nodes have no column, and pass their value on."""
        tree, level = self.tree, np.array([0])
        values = np.repeat(tree.value[:, None], len(shrinkages), axis=1)
        while len(level := level[tree.left[level] >= 0]):
            trust = 1 / (1 + shrinkages / self.counts[level, None])
            trust[tree.column[level] < 0] = 0
            for child in (tree.left[level], tree.right[level]):
                step = tree.value[child] - tree.value[level]
                values[child] = values[level] + step[:, None] * trust
            level = np.r_[tree.left[level], tree.right[level]]
        return values

    def shrunk(self, shrinkage: float) -> Grown:
        left = np.where(self.tree.column < 0, -1, self.tree.left)
        return self.tree._replace(left=left, value=self.values(np.array([shrinkage]))[:, 0])


def _learnt(events: Training, trees: list[_Counted], rows: Array, tried: Array) -> Learnt:
    """The mean of the trees, from the held-out scores of some rows at each shrinkage."""
    best = int(np.argmin(events.w[rows] @ (tried - events.y[rows, None]) ** 2))
    mean = Trees.of([tree.shrunk(_SHRINKAGES[best]) for tree in trees], 1 / len(trees))
    finish = Logit() if events.is_binary else Chain(())
    held_out = np.full(len(events), np.nan)
    held_out[rows] = finish(tried[:, best])
    leaves = (len(mean.left) // len(trees) + 1) // 2
    facts = {"leaves": leaves, "shrinkage": float(_SHRINKAGES[best])}
    return Learnt(Chain((mean, finish)), held_out, facts)


def _leaf_limits(events: Training, size: int) -> dict[str, Any]:
    """Many light events are no better than a few."""
    return {
        "min_samples_leaf": size,
        "min_weight_fraction_leaf": min(0.999 * size / len(events), 0.5),
    }


@method
class _OneTree(Method):
    leaf_size: int | None = count(None)

    complexity = _LEAF_SIZES
    most_events = 1_000_000

    def _grow(self, events: Training, size: int) -> tuple[Any, _Counted]:
        raise NotImplementedError

    def learn(self, events: Training) -> Learnt:
        size = self.leaf_size or round(len(events) ** (0.36 if events.is_binary else 0.15))
        rows, tried = [np.zeros(0, int)], [np.zeros((0, len(_SHRINKAGES)))]
        for seen, unseen in events.splits(4):
            model, counted = self._grow(events.part(seen), size)
            rows.append(unseen)
            tried.append(counted.values(_SHRINKAGES)[model.apply(events.x[unseen])])
            if sum(map(len, rows)) > _MOST_TRIED:
                break
        whole = self._grow(events, size)[1]
        return _learnt(events, [whole], np.concatenate(rows), np.concatenate(tried))


@method
class Tree(_OneTree):
    """One tree by CART: Gini or least-squares splits.

    Attributes:
        leaf_size: The fewest events in a leaf; by default it grows with their number.
        pruning: The cost of a leaf, in cost-complexity pruning.
    """

    pruning: float = amount(0.0, may_be_zero=True)

    def _grow(self, events: Training, size: int) -> tuple[Any, _Counted]:
        # On 0 and 1, least squares is the Gini criterion.
        model = DecisionTreeRegressor(
            **_leaf_limits(events, size), ccp_alpha=self.pruning, random_state=events.seed
        ).fit(events.x, events.y, events.counted_weights)
        return model, _Counted.of(model)


@method
class C45(_OneTree):
    """One tree with entropy splits, pruned by the pessimistic errors of C4.5.

    Attributes:
        leaf_size: The fewest events in a leaf; by default it grows with their number.
        confidence: The chance that a leaf is worse than it is taken to be. Less prunes more.
    """

    confidence: float = amount(0.25, below=1)

    regresses = False

    def _grow(self, events: Training, size: int) -> tuple[Any, _Counted]:
        model = DecisionTreeClassifier(
            criterion="entropy", **_leaf_limits(events, size), random_state=events.seed
        ).fit(events.x, events.y, events.counted_weights)
        tree, counts = counted = _Counted.of(model)
        wrong = counts * np.minimum(tree.value, 1 - tree.value).clip(0)
        feared = counts * betaincinv(wrong + 1, counts - wrong, 1 - self.confidence)
        for node in np.flatnonzero(tree.left >= 0)[::-1]:
            below = feared[tree.left[node]] + feared[tree.right[node]]
            if feared[node] <= below:
                tree.column[node] = -1
            else:
                feared[node] = below
        for node in np.flatnonzero(tree.left >= 0):
            if tree.column[node] < 0:
                tree.column[[tree.left[node], tree.right[node]]] = -1
        return model, counted


@method
class Forest(Method):
    """A random forest: trees on resampled events, each split among a few of the inputs.

    Attributes:
        leaf_size: The fewest events in a leaf.
        share: Of the inputs that a split may use; by default the root of their number, or half
            of them for a regression.
        thresholds: "best" as in Breiman's forest; "random" for one at random on each input, which
            is smoother and faster; or "mixed", with the best in every third tree.
    """

    trees: int = count(200)
    leaf_size: int = count(2)
    share: float | None = amount(None, below=1)
    thresholds: str = choice("mixed", "best", "random")

    complexity = _LEAF_SIZES

    def _inputs_tried(self, events: Training) -> Any:
        return self.share or ("sqrt" if events.is_binary else (events.x.shape[1] + 2) // 2)

    def _grow(self, events: Training, tried: Array, index: int) -> tuple[_Counted, Array, Array]:
        """A tree, which of the tried rows it did not see, and the leaves that they reach."""
        random = stream(events.seed, index)
        drawn = random.integers(len(events), size=min(len(events), _MOST_PER_TREE))
        rows, times = np.unique(drawn, return_counts=True)
        model = DecisionTreeRegressor(
            splitter=("best", "random", "random")[index % 3]
            if self.thresholds == "mixed"
            else self.thresholds,
            min_samples_leaf=self.leaf_size,
            max_features=self._inputs_tried(events),
            random_state=random.integers(2**31),
        ).fit(events.x[rows], events.y[rows], times * events.w[rows])
        is_unseen = ~np.isin(tried, rows)
        return _Counted.of(model), is_unseen, model.apply(events.x[tried])[is_unseen]

    def learn(self, events: Training) -> Learnt:
        rows = events.first(_MOST_TRIED)
        grown = Runner(events.workers).map(partial(self._grow, events, rows), range(self.trees))
        sums, votes = np.zeros((len(rows), len(_SHRINKAGES))), np.zeros(len(rows))
        for counted, is_unseen, leaves in grown:
            sums[is_unseen] += counted.values(_SHRINKAGES)[leaves]
            votes += is_unseen
        some = votes > 0
        return _learnt(
            events, [one[0] for one in grown], rows[some], sums[some] / votes[some, None]
        )


@method
class Bagging(Forest):
    """Trees on resampled events, each split among all the inputs."""

    trees: int = count(100)
    leaf_size: int = count(5)
    thresholds: str = choice("best", "random", "mixed")

    def _inputs_tried(self, events: Training) -> Any:
        return self.share
