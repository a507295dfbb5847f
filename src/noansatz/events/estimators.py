"""`Classifier` and `Regressor`, for scikit-learn and on their own."""

import json
from dataclasses import replace
from numbers import Real
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import expit, logit
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from noansatz.data.arrays import Array, whole_number
from noansatz.data.errors import InputError
from noansatz.events.calibration import calibration
from noansatz.events.complexity import complexity_curve
from noansatz.events.methods.base import Learnt, Method
from noansatz.events.methods.names import as_method, require_regression
from noansatz.events.methods.training import Training
from noansatz.events.negative import without_negative_weights
from noansatz.events.ordering import fingerprints, shuffled
from noansatz.events.preparing import preparation
from noansatz.events.revealing import warn_of_revealing
from noansatz.events.stages.base import Chain, Stage
from noansatz.events.stages.columns import Affine, Boxes, MarkMissing
from noansatz.events.stages.networks import Spread, UncertainNetwork
from noansatz.events.weights import as_weights, positive_total
from noansatz.methods.blas import one_blas_thread
from noansatz.networks.dense.activations import sigmoid
from noansatz.output.files import FilePath, replacing

_MOST_TO_SCALE = 200_000


class Estimator(BaseEstimator):
    """What classifiers and regressors share.

    Args:
        method: A name, or an object with options, such as `Forest(trees=500)`.
        scaling: "quantile", "robust", "standard", "none", or "auto" for what suits the method.
        components: Keep so many principal components of the scaled inputs.
        fourier: Add so many amplitudes of the Fourier transform along each event's inputs.
        tune: Choose the method's complexity by cross-validation: True, or the values to try.
        missing: A value that means missing, as NaN always does; or None.
        random_state: The seed.
        workers: Threads; None for all cores. They never change a result.

    Attributes:
        method_: The method with its options, after any tuning.
        facts_: What the method chose for itself, such as the number of trees.
        complexity_: With `tune`, the errors against the complexity; otherwise None.
    """

    is_binary: ClassVar[bool]
    stages_: Chain

    def __init__(
        self,
        method: str | Method = "blend",
        *,
        scaling: str = "auto",
        components: int | None = None,
        fourier: int | None = None,
        tune: Any = False,
        missing: float | None = -999.0,
        random_state: Any = 0,
        workers: int | None = None,
    ) -> None:
        self.method = method
        self.scaling = scaling
        self.components = components
        self.fourier = fourier
        self.tune = tune
        self.missing = missing
        self.random_state = random_state
        self.workers = workers

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "stages_")

    @property
    def input_names(self) -> list[str]:
        """The names of the inputs; x1, x2 and so on if they had none."""
        numbered = [f"x{column + 1}" for column in range(self.n_features_in_)]
        return list(getattr(self, "feature_names_in_", numbered))

    def checked_inputs(self, X: Any, *y: Any, **options: Any) -> Any:
        """Inputs as an array; scikit-learn's complaints become `InputError`."""
        try:
            return validate_data(
                self, X, *y, dtype=[float, np.float32], ensure_all_finite="allow-nan", **options
            )
        except ValueError as problem:
            raise InputError(str(problem)) from None

    def marking(self) -> Stage:
        """The stage that turns the marker of missing values into NaN."""
        if self.missing is None or self.missing != self.missing:
            return Chain(())
        if not isinstance(self.missing, Real) or abs(self.missing) == np.inf:
            raise InputError(f"missing must be a finite number or None, not {self.missing!r}")
        return MarkMissing(float(self.missing))

    def _learn(
        self, x: Array, y: Array, w: Array, unit: float = 1.0
    ) -> tuple[Stage, Training, Learnt]:
        """The preparation, the prepared events, and what the method learnt from them."""
        method = as_method(self.method)
        if not self.is_binary:
            require_regression(method)
        warn_of_revealing(x, y, w, self.input_names, self.is_binary)
        prepare, events = self._prepared(method, x, y, w)
        self.complexity_ = None
        if self.tune is not False:
            values = None if self.tune is True else self.tune
            self.complexity_ = complexity_curve(method, events, values, unit)
            method = replace(method, **{self.complexity_.name: self.complexity_.best})
        learnt = method.learn(events)
        self.method_, self.facts_ = method, {"events": len(events), **learnt.facts}
        return prepare, events, learnt

    def _prepared(self, method: Method, x: Array, y: Array, w: Array) -> tuple[Stage, Training]:
        try:
            seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        except ValueError:
            raise InputError(
                f"the seed must be a whole number from 0 to 2³² − 1, not {self.random_state!r}"
            ) from None
        workers = None if self.workers is None else whole_number(self.workers, "workers")
        marking = self.marking()
        rows, w = shuffled(fingerprints(x, marking, seed), y, w)
        # The kinks of a quantile map would limit the precision of a regression.
        usual = "robust" if method.scaling == "quantile" and not self.is_binary else method.scaling
        scaling = usual if self.scaling == "auto" else self.scaling
        sample = marking.run(x, rows[:_MOST_TO_SCALE])
        if scaling == "none" != usual and (abs(sample) > 1e100).any():
            raise InputError("inputs above 1e100 are out of range unless they are scaled")
        scale = preparation(sample, scaling, self.components, self.fourier, method.flags_missing)
        stage = Chain((marking, scale))
        scaled = stage.run(x, rows, float if scaling == "none" else np.float32)
        events = Training(scaled, y[rows], w, self.is_binary, seed, workers)
        events = without_negative_weights(events).balanced()
        return stage, events.part(events.first(method.most_events))

    def scores(self, X: Any, rows: Array | None = None) -> Array:
        """The probability of signal, or the predicted target, of all events or of some rows."""
        x = self.as_array(X)
        return self._finished(self.stages_.scores(x, rows))

    def as_array(self, X: Any) -> Array:
        """Inputs for the trained model. A plain array is taken to have its columns in order."""
        check_is_fitted(self)
        if not (isinstance(X, np.ndarray) and X.dtype.kind == "f"):
            return self.checked_inputs(X, reset=False)
        if X.ndim != 2 or X.shape[1] != self.n_features_in_:
            raise InputError(f"the model has {self.n_features_in_} inputs; these are {X.shape}")
        if np.isinf(X).any():
            raise InputError("an input is infinite; make it NaN if it is missing")
        return X

    def _finished(self, output: Array) -> Array:
        return expit(output) if self.is_binary else output

    def _outputs(self, X: Any) -> Array:
        check_is_fitted(self)
        return self.stages_.scores(self.checked_inputs(X, reset=False))

    def predict_std(self, X: Any) -> Array:
        """The uncertainty of each score, for the Bayesian method: half its 68% interval."""
        check_is_fitted(self)
        prepare, network, respond = self.stages_.stages
        if not isinstance(network, UncertainNetwork):
            raise InputError("only the bayesian method gives each score an uncertainty")
        x = prepare.run(self.as_array(X))
        centre, spread = network.run(x), Spread(network).run(x)
        low, high = (self._finished(respond.scores(centre + s * spread)) for s in (-1, 1))
        return (high - low) / 2

    def save(self, path: FilePath) -> None:
        """Write the model as plain arrays. `noansatz.events.load` reads it."""
        from noansatz.events.saving import save

        check_is_fitted(self)
        save(self, path)

    def export(self, path: FilePath) -> None:
        """Write an ONNX model, from (events, inputs) doubles "inputs" to "score"."""
        from noansatz.events.stages.tracing import onnx_bytes

        check_is_fitted(self)
        finish = sigmoid if self.is_binary else lambda output: output
        notes = {"inputs": json.dumps(self.input_names), "method": repr(self.method_)}
        content = onnx_bytes(self.stages_, finish, self.n_features_in_, notes)
        with replacing(path) as stream:
            stream.write(content)


class Classifier(ClassifierMixin, Estimator):
    """Signal against background. The greater of the two labels is signal.

    The classes weigh the same in training. The probabilities are then calibrated on held-out
    events, for the weighted share of signal that the training events have.
    """

    is_binary = True

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train on (events, inputs) and their labels. Weights may be negative."""
        self.__dict__.pop("stages_", None)  # A failed fit must not leave an old model behind.
        x, y = self.checked_inputs(X, y)
        check_classification_targets(y)
        self.classes_ = np.unique(y)
        if len(self.classes_) != 2:
            raise InputError(
                "Only binary classification is supported: signal against background. "
                f"The labels have {len(self.classes_)} class{'es' * (len(self.classes_) > 1)}"
            )
        y, w = (y == self.classes_[1]).astype(np.float32), as_weights(sample_weight, len(y))
        whose = "the background class", "the signal class"
        totals = [positive_total(w[y == label], whose[label]) for label in (0, 1)]
        with one_blas_thread():
            prepare, events, learnt = self._learn(x, y, w)
            held_out = learnt.held_out
            held_out = self.method_.cross_scores(events) if held_out is None else held_out
            odds = calibration(events, held_out, float(np.log(totals[1] / totals[0])))
        self.stages_ = Chain((prepare, learnt.stage, odds))
        return self

    def decision_function(self, X: Any) -> Array:
        """The log odds of signal."""
        return self._outputs(X)

    def predict_proba(self, X: Any) -> Array:
        """(events, 2) probabilities of background and of signal."""
        return expit(self._outputs(X)[:, None] * [-1, 1])

    def predict(self, X: Any) -> Array:
        """The likelier label."""
        is_signal = self._outputs(X) > 0
        return self.classes_[is_signal.astype(int)]

    def windows(self, score: float) -> dict[str, tuple[float, float]]:
        """For the cuts method: the windows low < input ≤ high that select scores above this."""
        check_is_fitted(self)
        _, boxes, odds = self.stages_.stages
        is_plain = self.scaling in ("auto", "none") and not (self.components or self.fourier)
        if not (isinstance(boxes, Boxes) and is_plain):
            raise InputError("only the cuts method, on inputs as they are, has windows")
        levels = odds.scores(np.arange(len(boxes.low) + 1.0)[:, None])
        needed = int(np.searchsorted(levels, logit(score), side="right"))
        if needed > len(boxes.low):
            raise InputError(f"no score is above {score:g}")
        ends = zip(boxes.low[needed - 1].tolist(), boxes.high[needed - 1].tolist(), strict=True)
        windows = zip(self.input_names, ends, strict=True)
        return {name: pair for name, pair in windows if needed and np.isfinite(pair).any()}


class Regressor(RegressorMixin, Estimator):
    """The mean of a target, given the inputs."""

    is_binary = False

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train on (events, inputs) and their targets. Weights may be negative."""
        self.__dict__.pop("stages_", None)  # A failed fit must not leave an old model behind.
        x, y = self.checked_inputs(X, y, y_numeric=True, ensure_min_samples=2)
        y, w = y.astype(float), as_weights(sample_weight, len(y))
        positive_total(w, "the events")
        # Of distinct values, so that neither the order of events nor their copies matter.
        distinct = np.unique(y[w != 0])
        if (largest := abs(distinct).max()) and not 1e-100 < largest < 1e100:
            raise InputError(f"the largest target is {largest:g}: its square would be out of range")
        centre, unit = distinct.mean(), distinct.std() or 1.0
        with one_blas_thread():
            prepare, _, learnt = self._learn(x, (y - centre) / unit, w, unit)
        restore = Affine(np.array([[unit * (len(distinct) > 1)]]), np.array([centre]))
        self.stages_ = Chain((prepare, learnt.stage, restore))
        return self

    def predict(self, X: Any) -> Array:
        """The expected target of each event."""
        return self._outputs(X)
