"""Methods with one separating plane."""

import numpy as np
from sklearn.linear_model import LogisticRegression

from noansatz.events.methods.base import Learnt, Method, amount, method
from noansatz.events.methods.training import Training
from noansatz.events.stages.columns import Affine

_BLOCK = 2**16


@method
class Linear(Method):
    """Least squares. On two classes it gives the direction of Fisher's discriminant.

    Attributes:
        penalty: On the squares of the coefficients, in events.
    """

    penalty: float = amount(1e-3)

    scaling = "standard"
    complexity = "penalty", (1e4, 1e3, 100.0, 10.0, 1.0, 1e-3)

    def learn(self, events: Training) -> Learnt:
        size = events.x.shape[1] + 2
        moments = np.zeros((size, size))
        for start in range(0, len(events), _BLOCK):
            x, y, w = (array[start : start + _BLOCK] for array in (events.x, events.y, events.w))
            block = np.column_stack([x, np.ones(len(x)), y])
            moments += (block.T * w) @ block
        ridge = np.diag(np.append(np.full(size - 2, self.penalty), 0))
        solution = np.linalg.lstsq(moments[:-1, :-1] + ridge, moments[:-1, -1])[0]
        return Learnt(Affine(solution[:-1, None], solution[-1:]))


@method
class Fisher(Linear):
    """Fisher's linear discriminant."""

    regresses = False


@method
class Logistic(Method):
    """Logistic regression.

    Attributes:
        penalty: The precision of each coefficient's Gaussian prior.
    """

    penalty: float = amount(1.0)

    scaling = "standard"
    complexity = "penalty", (1e4, 1e3, 100.0, 10.0, 1.0, 0.01)
    regresses = False

    def learn(self, events: Training) -> Learnt:
        model = LogisticRegression(C=1 / self.penalty, max_iter=1000)
        model.fit(events.x, events.y, events.counted_weights)
        return Learnt(Affine(model.coef_.T.astype(float), model.intercept_.astype(float)))
