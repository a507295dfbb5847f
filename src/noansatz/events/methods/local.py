"""Methods that count similar events."""

import numpy as np
from scipy.ndimage import gaussian_filter1d
from sklearn.svm import SVC, SVR

from noansatz.data.arrays import Array
from noansatz.events.methods.base import Learnt, Method, amount, count, method
from noansatz.events.methods.training import Training
from noansatz.events.stages.base import Chain, Stage
from noansatz.events.stages.columns import Affine, Interpolate, Logit
from noansatz.events.stages.neighbourhoods import GaussianSums, NearestSums, Ratio
from noansatz.events.weights import effective_count

_MOST_TRIED = 3000


def _merged(events: Training) -> tuple[Array, Array]:
    """The distinct points, and the sums of weight × target and of weight at each."""
    points, place = np.unique(events.x, axis=0, return_inverse=True)
    sums = [np.bincount(place.ravel(), amounts) for amounts in (events.w * events.y, events.w)]
    return points.astype(float), np.column_stack(sums)


def _local_mean(events: Training, strength: float) -> Stage:
    ratio = Ratio(float(np.average(events.y, weights=events.w)), strength)
    return Chain((ratio, Logit())) if events.is_binary else ratio


@method
class Neighbours(Method):
    """The mean over the k nearest neighbours, of which the nearer count more.

    Attributes:
        neighbours: k; by default it grows with the number of events.
    """

    neighbours: int | None = count(None)

    complexity = "neighbours", (300, 100, 50, 20, 10, 5, 2)
    most_events = 200_000

    def learn(self, events: Training) -> Learnt:
        points, amounts = _merged(events)
        usual = round(len(events) ** (0.45 if events.is_binary else 0.3))
        k = min(self.neighbours or usual, len(points) - 1)
        stage = Chain((NearestSums(points, amounts, k), _local_mean(events, 0.01)))
        return Learnt(stage, facts={"neighbours": k})


@method
class Density(Method):
    """Local density estimation with a Gaussian kernel.

    Attributes:
        width: Of the kernel, in scaled inputs; by default the best on events left out.
    """

    width: float | None = amount(None)

    complexity = "width", (2.0, 1.4, 1.0, 0.7, 0.5, 0.35, 0.25, 0.15, 0.07, 0.03)
    most_events = 30_000

    def learn(self, events: Training) -> Learnt:
        points, amounts = _merged(events)
        rows, mean = events.first(_MOST_TRIED), _local_mean(events, 1e-7)
        own = np.column_stack([events.w * events.y, events.w])[rows]
        tried = events.part(rows)
        best = np.inf, Learnt(mean)
        for width in [self.width] if self.width else self.complexity[1]:
            sums = GaussianSums(points, amounts, width)
            others = sums.run(tried.x) - own
            scores = mean.scores(np.maximum(others, 0) if events.is_binary else others)
            if (error := tried.error(scores).value) > best[0] + 0.002:
                break
            if error < best[0]:
                held_out = np.full(len(events), np.nan)
                held_out[rows] = scores
                best = error, Learnt(Chain((sums, mean)), held_out, {"width": width})
        return best[1]


@method
class Likelihood(Method):
    """Projective likelihood, or naive Bayes: the product of each input's density ratio.

    Attributes:
        smoothing: A factor on the width by which the histograms are smoothed.
    """

    smoothing: float = amount(1.0)

    complexity = "smoothing", (8.0, 4.0, 2.0, 1.0, 0.5, 0.25, 0.1)
    regresses = False

    def learn(self, events: Training) -> Learnt:
        knots, values, groups = [], [], events.groups
        fewest = min(effective_count(events.w[rows]) for rows in groups)
        for x in events.x.T:
            edges = np.histogram_bin_edges(x.astype(float), 200)
            width = self.smoothing * 0.6 * x.std() * fewest**-0.2 / (edges[1] - edges[0])
            counts = [np.histogram(x[rows], edges, weights=events.w[rows])[0] for rows in groups]
            smooth = gaussian_filter1d(np.array(counts) / (len(events) / 2), max(width, 0.1))
            # Half an event under each kernel keeps the ratio sane in the tails.
            background, signal = smooth + 0.5 / (fewest * max(2.5 * width, 1))
            knots.append((edges[1:] + edges[:-1]) / 2)
            values.append(np.log(signal / background))
        total = Affine(np.ones((len(knots), 1)), np.zeros(1))
        return Learnt(Chain((Interpolate(tuple(knots), tuple(values)), total)))


@method
class SupportVectors(Method):
    """A support vector machine with a Gaussian kernel.

    Attributes:
        cost: C, the price of an event on the wrong side of the margin.
        width: Of the kernel, in scaled inputs; by default the root of their summed variances.
    """

    cost: float = amount(2.0)
    width: float | None = amount(None)

    complexity = "cost", (0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0)
    most_events = 20_000

    def learn(self, events: Training) -> Learnt:
        width = self.width or float(np.sqrt(events.x.var(axis=0).sum())) or 1.0
        options = {"C": self.cost, "gamma": 0.5 / width**2}
        model = SVC(**options) if events.is_binary else SVR(**options, epsilon=0.02)
        model.fit(events.x, events.y, events.counted_weights)
        # A point of no weight keeps the sum whole where no event is a support vector.
        points = np.vstack([model.support_vectors_, events.x[:1]])
        sums = GaussianSums(points, np.append(model.dual_coef_, 0)[:, None], width)
        stage = Chain((sums, Affine(np.ones((1, 1)), model.intercept_)))
        return Learnt(stage, facts={"support_vectors": len(points) - 1})
