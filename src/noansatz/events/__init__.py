"""Signal against background, and regression, on weighted events: every method, judged honestly."""

# ruff: noqa: E402
from noansatz.data.extras import optional

optional("sklearn", "events", "noansatz.events")

from noansatz.events.applying import apply
from noansatz.events.comparing import Comparison, compare
from noansatz.events.estimators import Classifier, Regressor
from noansatz.events.folds import Folded
from noansatz.events.judging.measured import Measured
from noansatz.events.judging.regression import Residuals
from noansatz.events.judging.scores import Scores
from noansatz.events.judging.shapes import agreement, overtraining, sculpting
from noansatz.events.methods.blend import Blend
from noansatz.events.methods.boosting import Boosting
from noansatz.events.methods.cuts import Cuts
from noansatz.events.methods.linear import Fisher, Linear, Logistic
from noansatz.events.methods.local import Density, Likelihood, Neighbours, SupportVectors
from noansatz.events.methods.names import METHODS
from noansatz.events.methods.networks import Bayesian, Deep, Network
from noansatz.events.methods.trees import C45, Bagging, Forest, Tree
from noansatz.events.reading.events import Events, read_events
from noansatz.events.revealing import RevealingInputWarning
from noansatz.events.saving import load
from noansatz.events.studies import (
    data_against_simulation,
    importance,
    learning_curve,
    shift_effect,
)

__all__ = [
    "C45",
    "METHODS",
    "Bagging",
    "Bayesian",
    "Blend",
    "Boosting",
    "Classifier",
    "Comparison",
    "Cuts",
    "Deep",
    "Density",
    "Events",
    "Fisher",
    "Folded",
    "Forest",
    "Likelihood",
    "Linear",
    "Logistic",
    "Measured",
    "Neighbours",
    "Network",
    "Regressor",
    "Residuals",
    "RevealingInputWarning",
    "Scores",
    "SupportVectors",
    "Tree",
    "agreement",
    "apply",
    "compare",
    "data_against_simulation",
    "importance",
    "learning_curve",
    "load",
    "overtraining",
    "read_events",
    "sculpting",
    "shift_effect",
]
