"""What every set of form factors offers, be it fitted or a published formula."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from noansatz.data.arrays import Array
from noansatz.data.errors import InputError, one_of
from noansatz.model.expressions import Expression, as_expression, x
from noansatz.model.observations import Observation
from noansatz.model.problem import Problem
from noansatz.model.unknowns import Parameter
from noansatz.nucleon import neutrinos
from noansatz.nucleon.constants import MASSES, SACHS
from noansatz.nucleon.curves import FormFactor
from noansatz.nucleon.measurements import as_measurements, mean_square_radius
from noansatz.nucleon.rosenbluth import Rosenbluth
from noansatz.nucleon.structure import Structure
from noansatz.nucleon.weak import Weak, standard_draws
from noansatz.output.files import FilePath
from noansatz.results.distribution import Distribution
from noansatz.results.estimate import Estimate
from noansatz.results.joint import joint_moments
from noansatz.results.states import with_best_nuisances

NAMES = tuple(Structure(0.0, SACHS, dict.fromkeys(vars(Weak()), 1.0)).everything())


class FormFactors:
    """Form factors by name, each a `Curve` in Q² in GeV²: `ff.GEp(q2)`, `ff["GMn"].std(q2)`.

    All curves and estimates of one set share their samples, and so their correlations.

    Attributes:
        name: Of the set.
        weak: The inputs of the weak current.
    """

    def __init__(
        self,
        name: str,
        sachs: Mapping[str, Expression],
        distribution: Distribution,
        weak: Weak | None = None,
        outlines: Mapping[str, Array] | None = None,
    ) -> None:
        if not isinstance(weak, Weak | None):
            raise InputError(f"give the weak inputs as weak=Weak(M_A=(1.0, 0.1)), not {weak!r}")
        self.name, self.weak = name, weak or Weak()
        inputs = self.weak.with_errors()
        self._inputs = {
            key: value + error * Parameter(key, (0, 1)) if error else as_expression(value)
            for key, (value, error) in inputs.items()
        }
        free = [*inputs, *SACHS]
        count = len(distribution) if distribution.cores else 2000
        draws = dict(zip(free, standard_draws(len(free), count), strict=True))
        self._distribution = replace(distribution, parameters={**distribution.parameters, **draws})
        self._expressions = Structure(x, sachs, self._inputs).everything()
        self._curves = {
            key: FormFactor(self._distribution, expression, (outlines or {}).get(key))
            for key, expression in self._expressions.items()
        }

    def __repr__(self) -> str:
        return f"<FormFactors {self.name!r}>"

    @property
    def names(self) -> tuple[str, ...]:
        """Of the curves that this set has."""
        return tuple(self._curves)

    def __getitem__(self, name: str) -> FormFactor:
        one_of("form factor", name, NAMES)
        if name not in self._curves:
            lacking = " and ".join(key for key in SACHS if key not in self._curves)
            raise InputError(f"{self.name!r} has no {lacking}, so it gives no {name}")
        return self._curves[name]

    def __getattr__(self, name: str) -> FormFactor:
        if name not in NAMES:
            raise AttributeError(f"FormFactors has no attribute {name!r}", name=name, obj=self)
        return self[name]

    def __dir__(self) -> list[str]:
        return [*super().__dir__(), *self.names]

    def predict(self, formula: Callable[[Any], Any]) -> FormFactor:
        """A curve made of these: `predict(lambda f: f.q2 * f.F2p / f.F1p)`."""
        if not callable(formula):
            raise InputError("predict takes a function, such as lambda f: f.F2p / f.F1p")
        made = formula(SimpleNamespace(q2=x, **self._expressions))
        return FormFactor(self._distribution, as_expression(made))

    def covariance(self, q2: ArrayLike, names: Sequence[str] = tuple(SACHS)) -> Array:
        """Between the named curves at these points: all points of the first, then of the next."""
        listed = np.ravel(np.array(names, object))
        if not listed.size:
            raise InputError("a covariance needs the name of at least one form factor")
        return joint_moments([self[name].at(q2) for name in listed])[1]

    def mean_square_radius(self, name: str) -> Estimate:
        """⟨r²⟩ of a Sachs form factor, in fm²."""
        one_of("Sachs form factor", name, SACHS)
        with np.errstate(all="ignore"):
            slope = self[name].derivative().at(0.0)
        if not np.isfinite(slope.members).all():
            raise InputError(f"{self.name!r} has no radius: its {name} has no slope at Q² = 0")
        return replace(slope, members=mean_square_radius(name, slope.members))

    def radius(self, name: str) -> Estimate:
        """√⟨r²⟩ of "GEp", "GMp" or "GMn", in fm."""
        if str(name) == "GEn":
            raise InputError("the neutron's ⟨r²⟩ is negative: use mean_square_radius('GEn')")
        square = self.mean_square_radius(name)
        return replace(square, members=np.sqrt(np.maximum(square.members, 0)))

    def rosenbluth(self, energy: ArrayLike, theta: ArrayLike, target: str = "proton") -> Estimate:
        """The one-photon dσ/dΩ in nb/sr, for electrons of `energy` in GeV at `theta` in degrees."""
        one_of("target", target, MASSES)
        scattering = Rosenbluth(energy, theta, MASSES[target])
        electric, magnetic = (self[f"G{kind}{target[0]}"].at(scattering.q2) for kind in "EM")
        sachs = (one.members.reshape(len(one.members), *one.shape) for one in (electric, magnetic))
        members = scattering.cross_section(*sachs).reshape(electric.members.shape)
        return replace(electric, members=members)

    def charged_current(
        self,
        energy: ArrayLike,
        q2: ArrayLike | None = None,
        *,
        lepton: str = "muon",
        antineutrino: bool = False,
    ) -> neutrinos.CrossSection:
        """νn → ℓ⁻p, or ν̄p → ℓ⁺n: σ in 10⁻³⁸ cm², or with `q2` dσ/dQ² in 10⁻³⁸ cm²/GeV².

        Args:
            energy: Of the neutrino, in GeV.
            lepton: "electron", "muon" or "tau".
        """
        return self._scattering(neutrinos.charged_current(lepton, antineutrino), energy, q2)

    def neutral_current(
        self,
        energy: ArrayLike,
        q2: ArrayLike | None = None,
        *,
        target: str = "proton",
        antineutrino: bool = False,
    ) -> neutrinos.CrossSection:
        """νN → νN off a "proton" or a "neutron", in the units of `charged_current`."""
        return self._scattering(neutrinos.neutral_current(target, antineutrino), energy, q2)

    def chi2(self, measurements: Any) -> float:
        """Of the mean curves, with the best normalisations and systematics and their penalty."""
        # A problem needs an unknown; this one stays at one.
        one = Parameter("one", (1, 1))
        observations = (
            Observation(one * measured.prediction(self._mean, self._mean_slope), measured.data)
            for measured in as_measurements(measurements)
        )
        problem = Problem(tuple(observations))
        state = with_best_nuisances(problem, np.eye(problem.layout.size)[0])
        return float(np.sum(problem.residuals(state) ** 2) + np.sum(state[1:] ** 2))

    def plot(
        self, path: FilePath | None = None, compare: Sequence[Any] = ("kelly", "ye", "graczyk")
    ) -> Any:
        """A figure of the curves, the data, and other sets or their names; saved to any `path`."""
        from noansatz.nucleon.plots import comparison

        return comparison(self, compare, path)

    def _mean(self, name: str, q2: Array) -> Array:
        return self[name](q2)

    def _mean_slope(self, name: str) -> float:
        return self.mean_square_radius(name).value / mean_square_radius(name, 1.0)

    def _scattering(
        self, process: neutrinos.Process, energy: ArrayLike, q2: ArrayLike | None
    ) -> neutrinos.CrossSection:
        members = partial(self._members, process.form_factors)
        found = neutrinos.cross_section(process, members, self._distribution.measure, energy, q2)
        return replace(found, ledger=self._distribution.ledger)

    def _members(self, names: Sequence[str], q2: Array) -> list[Array]:
        """(members, n) values of several curves, with each network evaluated once."""
        sachs = {name: self[name].at(q2).members for name in SACHS}
        inputs = {k: self._distribution.estimate(v).members for k, v in self._inputs.items()}
        found = Structure(q2, sachs, inputs).everything()
        return [found[name] for name in names]
