"""Curves from physics with known answers, and how each is measured.

The prior was tuned on `TUNING` alone. `HELD_OUT` has the same mix of kinds, and its second half
was written with no knowledge of the method. Whoever tunes on it must write a new one.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

import noansatz as na


@dataclass(frozen=True)
class Truth:
    """A curve, the x at which it is measured, and errors absolute² + (relative y)² + counting² y.

    Attributes:
        peaks: The x of its peaks and edges.
        gap: A range of x without data.
        correlation: The share of the variance that is common to near points.
    """

    name: str
    curve: Callable
    x: np.ndarray
    absolute: float = 0.0
    relative: float = 0.0
    counting: float = 0.0
    peaks: tuple = ()
    gap: tuple | None = None
    correlation: float = 0.0

    @property
    def points(self):
        low, high = self.gap or (np.inf, np.inf)
        return self.x[(self.x < low) | (self.x > high)]

    def error(self, x):
        size = abs(self.curve(x))
        return np.sqrt(self.absolute**2 + (self.relative * size) ** 2 + self.counting**2 * size)

    def measure(self, random):
        x, error = self.points, self.error(self.points)
        noise = random.standard_normal(len(x))
        if not self.correlation:
            return na.Data(x, self.curve(x) + error * noise, error=error)
        apart = abs(np.subtract.outer(*[np.arange(len(x))] * 2)) / len(x)
        matrix = self.correlation * np.exp(-5 * apart) + (1 - self.correlation) * np.eye(len(x))
        y = self.curve(x) + error * (np.linalg.cholesky(matrix) @ noise)
        return na.Data(x, y, error=error, correlation=matrix)


even, decades = np.linspace, np.geomspace


def scattered(low, high, count):
    return np.sort(np.random.default_rng(count).uniform(low, high, count))


def bump(x, centre, width):
    return np.exp(-0.5 * ((x - centre) / width) ** 2)


def kelly(q2, a, b):
    tau = q2 / 3.5214
    return (1 + a * tau) / np.polyval([*b[::-1], 1], tau)


def z_line_shape(energy):
    s, mass, width = energy**2, 91.19, 2.495
    return 41.5 * s * width**2 / ((s - mass**2) ** 2 + (s * width / mass) ** 2)


def debye_heat(temperature):
    u, weights = np.polynomial.legendre.leggauss(60)
    top = np.minimum(300 / np.maximum(temperature, 1e-3), 40)[..., None]
    t = top * (u + 1) / 2
    integral = np.sum(weights * top / 2 * t**4 * np.exp(t) / np.expm1(t) ** 2, axis=-1)
    return 75 * (temperature / 300) ** 3 * integral


def bethe(momentum):
    beta2 = momentum**2 / (1 + momentum**2)
    return 0.15 / beta2 * (np.log(1e4 * momentum**2) - beta2)


def crystal_ball(x):
    t = (x - 3.097) / 0.03
    tail = np.exp(-0.72) * (2.5 / np.maximum(2.5 - 1.2 - t, 1e-9)) ** 3
    return 400 * np.where(t > -1.2, np.exp(-0.5 * t**2), tail) + 40 - 20 * (x - 3)


def reactor_survival(distance_over_energy):
    return 1 - 0.85 * np.sin(0.095 * distance_over_energy) ** 2 * np.exp(
        -distance_over_energy / 150
    )


def tau_pairs(energy):
    beta = np.sqrt(np.maximum(1 - (3.554 / energy) ** 2, 0))
    return 86.8 / energy**2 * beta * (3 - beta**2) / 2


def fano(energy):
    reduced = (energy - 60.15) / 0.04
    return 0.8 * (reduced - 2.7) ** 2 / (1 + reduced**2) + 1 - 0.5 * (energy - 60)


def glow_curve(temperature):
    u = 11600 * (temperature - 480) / (480 * temperature)
    peak = np.exp(1 + u - (temperature / 480) ** 2 * np.exp(u) * (1 - temperature / 5800) - 0.083)
    return 2500 * peak + 60 + 25 * np.exp((temperature - 480) / 35)


def microlensing(days):
    u2 = 0.25**2 + (days / 22) ** 2
    return 0.3 + 0.7 * (u2 + 2) / np.sqrt(u2 * (u2 + 4))


def knife_edge(v):
    sine, cosine = special.fresnel(v)
    return ((cosine + 0.5) ** 2 + (sine + 0.5) ** 2) / 2


def klein_nishina(angle):
    ratio = 1 / (1 + 1.295 * (1 - np.cos(np.radians(angle))))
    return 39.7 * ratio**2 * (ratio + 1 / ratio - np.sin(np.radians(angle)) ** 2)


# fmt: off
TUNING = [
    Truth("diphoton peak", lambda m: 4000 * np.exp(-(m - 100) / 32) + 300 * bump(m, 125, 1.8),
          even(100, 160, 60), counting=1, peaks=(125,)),
    Truth("Z line shape", z_line_shape, even(86, 96, 15), relative=0.02, peaks=(91.19,)),
    Truth("Landau-like energy loss", lambda e: 500 * np.exp(-0.5 * (e + np.exp(-e))) + 5,
          even(-3, 12, 45), counting=1, peaks=(0,)),
    Truth("two gamma lines", lambda e: 900 * bump(e, 1173, 25) + 750 * bump(e, 1332, 27)
          + 150 * special.erfc((e - 1000) / 90) + 30, even(800, 1500, 200), counting=1,
          peaks=(1173, 1332)),
    Truth("tau pair threshold", tau_pairs, even(3.4, 4.6, 30), absolute=0.1, peaks=(3.6,)),
    Truth("Fermi edge", lambda e: (1 - 0.5 * e) * special.expit(-e / 0.025) + 0.05,
          even(-0.4, 0.3, 70), absolute=0.03, peaks=(0,)),
    Truth("reactor oscillation", reactor_survival, even(15, 105, 22), absolute=0.06),
    Truth("damped precession", lambda t: 0.25 * np.exp(-t / 4) * np.cos(2.6 * t + 0.4),
          even(0, 10, 150), absolute=0.02),
    Truth("cosmic-ray knee", lambda e: e**-2.7 * (1 + (e / 3e3) ** 2) ** -0.25,
          decades(1, 1e6, 40), relative=0.08),
    Truth("Planck spectrum", lambda v: v**3 / np.expm1(v / 1.9), even(2, 21, 43), absolute=0.01),
    Truth("proton G_M", lambda q2: kelly(q2, 0.12, (10.97, 18.86, 6.55)), decades(0.02, 30, 45),
          relative=0.02, correlation=0.5),
    Truth("rotation curve", lambda r: 220 * np.sqrt(1 - np.arctan(r / 1.5) / (r / 1.5)),
          scattered(0.4, 25, 28), absolute=7),
    Truth("Debye heat capacity", debye_heat, even(15, 400, 40), absolute=0.1, gap=(150, 230)),
    Truth("Hubble rate", lambda z: 68 * np.sqrt(0.3 * (1 + z) ** 3 + 0.7), scattered(0.07, 2, 30),
          relative=0.12),
    Truth("resistance of a metal", lambda t: 100 * (1 + 3.9e-3 * t - 5.8e-7 * t**2),
          even(0, 200, 12), absolute=0.4),
    Truth("running coupling", lambda q: 1.64 / np.log(q**2 / 0.008), decades(2, 200, 6),
          relative=0.04),
    Truth("Lennard-Jones potential", lambda r: 4 * (r**-12.0 - r**-6.0), even(0.98, 2.5, 35),
          absolute=0.02, peaks=(1.12,)),
    Truth("valence quarks", lambda x: 5.1 * x**0.8 * (1 - x) ** 3, even(0.02, 0.85, 500),
          absolute=0.05),
    Truth("J/psi with a radiative tail", crystal_ball, even(2.8, 3.3, 70), counting=1,
          peaks=(3.097,)),
    Truth("Delta resonance", lambda w: 200 * 0.0034 / ((w - 1.232) ** 2 + 0.0034)
          * ((w - 1.05) / 0.182) ** 1.2 + 30 * (w - 1.05), even(1.12, 1.5, 25), absolute=4,
          peaks=(1.24,)),
    Truth("Fano resonance", fano, even(59.7, 60.6, 90), absolute=0.2, peaks=(60.135,)),
    Truth("Voigt doublet", lambda v: 1 - 0.9 * special.voigt_profile(v - 3, 0.4, 0.2)
          - 0.45 * special.voigt_profile(v - 6, 0.4, 0.2), even(0, 10, 300), absolute=0.03,
          peaks=(3, 6)),
    Truth("magnetisation near T_c", lambda t: np.sqrt(np.logaddexp(0, (1 - t) * 60) / 60),
          even(0.3, 1.3, 40), absolute=0.02, peaks=(1,)),
    Truth("trigger turn-on", lambda p: 0.48 * special.erfc((25 - p) / (1.1 * np.sqrt(p))),
          even(8, 80, 25), absolute=0.015, peaks=(25,), correlation=0.4),
    Truth("Airy pattern", lambda u: (2 * special.j1(u) / u) ** 2, even(0.3, 12, 60),
          absolute=0.002, counting=0.02),
    Truth("liquid structure", lambda r: 1 + 2.2 * np.exp(-0.8 * (r - 1)) * np.sin(6.5 * r) / r,
          even(1, 4.5, 80), absolute=0.04),
    Truth("jet spectrum", lambda p: 1e12 * p**-5.0 * (1 - p / 4000) ** 8, decades(60, 2500, 28),
          relative=0.05, correlation=0.5),
    Truth("two lifetimes", lambda t: 1e5 * np.exp(-t / 0.8) + 4e3 * np.exp(-t / 5) + 30,
          even(0, 30, 100), counting=1),
    Truth("neutron G_E", lambda q2: 0.483 * q2 / (1 + 0.937 * q2) / (1 + q2 / 0.71) ** 2,
          scattered(0.02, 3.4, 32), absolute=0.004),
    Truth("Bethe energy loss", bethe, decades(0.3, 300, 35), relative=0.005),
    Truth("Woods-Saxon density", lambda r: 0.16 * (1 + 0.003 * r**2)
          * special.expit((6.6 - r) / 0.55), even(0, 10, 50), absolute=0.004, gap=(2, 4)),
    Truth("Cornell potential", lambda r: 0.9 * r - 0.05 / r + 0.6, even(0.1, 1.2, 14),
          absolute=0.01),
    Truth("calorimeter linearity", lambda e: 0.97 * e * (1 + 0.01 * np.log(e / 50)),
          even(10, 250, 9), relative=0.004, absolute=0.5),
    Truth("total pp cross section", lambda s: 34 + 0.27 * np.log(s**2 / 16) ** 2 + 30 / s**0.9,
          decades(10, 13000, 7), relative=0.025),
    Truth("Morse potential", lambda r: 4.7 * (1 - np.exp(-1.9 * (r - 0.74))) ** 2 - 4.7,
          even(0.4, 3.5, 40), absolute=0.05, gap=(1.6, 2.1), peaks=(0.74,)),
    Truth("beta spectrum", lambda e: np.sqrt(e * (e + 1.022)) * (e + 0.511) * (1.71 - e) ** 2,
          even(0.05, 1.6, 400), absolute=0.01, counting=0.05),
]

HELD_OUT = [
    Truth("rho and omega", lambda m: abs(0.6 / (0.6 - m**2 - 0.116j) * (1 + 0.002 * m**2
          / (0.6126 - m**2 - 0.0066j))) ** 2, even(0.6, 0.95, 110), counting=0.15,
          peaks=(0.77,)),
    Truth("Bragg peak", lambda d: (1 + 9 / np.sqrt(np.logaddexp(0, 5 * (15.8 - d)) + 1))
          * special.erfc((d - 15.9) / 0.4) / 2, even(1, 17.5, 55), absolute=0.12, peaks=(15.5,)),
    Truth("time-of-flight peak", lambda t: 20 + 700 * np.exp((4 - t) / 1.5)
          * special.erfc((4.1 - t) / 0.55), even(0, 14, 120), counting=1, peaks=(4.6,)),
    Truth("giant dipole resonance", lambda e: 280 / (1 + ((e**2 - 144) / (2.8 * e)) ** 2)
          + 240 / (1 + ((e**2 - 240) / (5 * e)) ** 2), even(8, 22, 45), absolute=10,
          peaks=(12, 15.5)),
    Truth("W pair threshold", lambda e: 19 * np.tanh(np.real(np.sqrt(e - 160.8 + 2.1j)) / 5)
          - 1.5, even(155, 207, 14), absolute=0.3, peaks=(161,)),
    Truth("Compton edge", lambda e: 20 + 150 * (1 + 0.7 * (e / 478) ** 4)
          * special.erfc((e - 478) / 30), even(250, 600, 140), counting=1, peaks=(440,)),
    Truth("B mixing asymmetry", lambda t: 0.55 * np.cos(0.507 * t) * special.erf(t / 0.9),
          even(0.5, 15, 24), absolute=0.04),
    Truth("quantum oscillations", lambda b: 1 + 0.02 * b + np.exp(-12 / b) * np.cos(190 / b),
          even(5, 12, 130), absolute=0.03),
    Truth("pion spectrum", lambda p: 300 * p * (1 + np.hypot(p, 0.14) / 0.9) ** -6.8,
          decades(0.12, 20, 50), relative=0.04, correlation=0.5),
    Truth("stretched relaxation", lambda t: np.exp(-((t / 3) ** 0.55)), decades(0.01, 100, 60),
          absolute=0.01),
    Truth("supernova distances", lambda z: 5 * np.log10(z * (1 + 0.77 * z - 0.2 * z**2)) + 43.2,
          scattered(0.02, 1.3, 200), absolute=0.15),
    Truth("neutron cross section", lambda e: 4.6 + 3.8 * np.sqrt(0.0253 / e) / (1 + e / 30),
          decades(1e-3, 1e3, 30), relative=0.02),
    Truth("Langevin magnetisation", lambda b: 1 / np.tanh(2 * b) - 0.5 / b, even(0.1, 7, 36),
          absolute=0.01, gap=(2, 3.5)),
    Truth("nuclear binding", lambda a: 15.75 - 17.8 * a ** (-1 / 3) - 0.135 * a ** (2 / 3),
          scattered(12, 240, 40), absolute=0.03, peaks=(66,)),
    Truth("thermocouple voltage", lambda t: 0.0387 * t + 3.3e-5 * t**2 + 2e-7 * t**3,
          even(0, 120, 10), absolute=0.02),
    Truth("chiral extrapolation", lambda m2: 0.122 * (1 - 0.85 * m2 * np.log(m2 / 1.4)),
          even(0.03, 0.3, 6), absolute=0.0015, correlation=0.3),
    Truth("Schottky anomaly", lambda t: (2 / t / np.cosh(2 / t)) ** 2 + 2e-4 * t**3,
          even(0.4, 10, 48), absolute=0.008, gap=(5, 7), peaks=(1.67,)),
    Truth("Michel spectrum", lambda x: x**2 * (3 - 2 * x), even(0.05, 0.98, 450), counting=0.06),
    Truth("Upsilon family", lambda m: 260 * np.exp(-(m - 9) / 4) + 1100 * bump(m, 9.46, 0.075)
          + 370 * bump(m, 10.023, 0.08) + 210 * bump(m, 10.355, 0.083), even(8.7, 11.2, 100),
          counting=1, peaks=(9.46, 10.023, 10.355)),
    Truth("thermoluminescence glow", glow_curve, even(370, 570, 68), counting=1, relative=0.01,
          peaks=(480,)),
    Truth("microlensing event", microlensing, scattered(-70, 90, 160), absolute=0.04,
          counting=0.06, peaks=(0,)),
    Truth("Raman bands of carbon", lambda k: 0.5 + 6e-4 * (k - 1000)
          + 0.8 / (1 + ((k - 1350) / 60) ** 2) + 1 / (1 + ((k - 1590) / 32) ** 2),
          even(1000, 1900, 500), absolute=0.09, peaks=(1350, 1590)),
    Truth("superconducting transition", lambda t: (0.2 + 0.011 * t)
          * special.expit((t - 91) / 0.7), even(84, 104, 41), absolute=0.004, relative=0.006,
          peaks=(91,)),
    Truth("fission threshold", lambda e: 0.54 * special.expit((e - 1.45) / 0.13)
          + 0.45 * special.expit((e - 6.3) / 0.3), even(0.5, 10, 58), absolute=0.015,
          relative=0.05, peaks=(1.45, 6.3)),
    Truth("knife-edge diffraction", knife_edge, even(-1.5, 4, 105), absolute=0.012,
          relative=0.015),
    Truth("Cepheid velocity", lambda t: -16 - 15 * np.sin(1.171 * t) - 5.5 * np.sin(2.342 * t)
          - 2 * np.sin(3.513 * t), even(0, 13, 46), absolute=1.5),
    Truth("self-absorbed synchrotron", lambda v: 3 * (v / 1.5) ** 2.5
          * -np.expm1(-((v / 1.5) ** -3.25)), decades(0.1, 300, 19), relative=0.09),
    Truth("amplifier noise", lambda f: 16 * (1 + (120 / f) ** 1.1) / (1 + (f / 8e4) ** 2) + 0.05,
          decades(0.1, 3e6, 220), relative=0.15),
    Truth("electron drift velocity", lambda e: 1.45 * e / (1 + (e / 7.4) ** 1.11) ** (1 / 1.11),
          even(3, 50, 20), relative=0.02, correlation=0.5),
    Truth("Cherenkov angle", lambda p: 1e3 * np.arccos(np.hypot(1, 0.4937 / p) / 1.0014),
          scattered(13, 65, 75), absolute=0.8, gap=(34, 44)),
    Truth("activation build-up", lambda t: 35 + 420 * -np.expm1(-t / 35.5)
          + 160 * -np.expm1(-t / 206), even(10, 610, 25), counting=1),
    Truth("dispersion of glass", lambda w: np.sqrt(1 + 1.0396 * w**2 / (w**2 - 0.006)
          + 0.2318 * w**2 / (w**2 - 0.02) + 1.0105 * w**2 / (w**2 - 103.56)),
          even(0.45, 1.05, 13), absolute=4e-5),
    Truth("Regge trajectory", lambda m2: 0.46 + 0.9 * m2 - 0.006 * m2**2, even(0.6, 6.4, 6),
          absolute=0.03, relative=0.015),
    Truth("band gap of GaAs", lambda t: 1.519 - 5.405e-4 * t**2 / (t + 204), even(80, 400, 11),
          absolute=0.002, correlation=0.4),
    Truth("Paschen curve", lambda p: 365 * p / np.log(15 * p / 4.615), decades(0.45, 10, 30),
          relative=0.03, peaks=(0.84,)),
    Truth("Klein-Nishina scattering", klein_nishina, even(10, 165, 32), absolute=0.3,
          relative=0.025, gap=(80, 110)),
]
# fmt: on
