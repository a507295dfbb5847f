"""The nucleon fit's figures: `python -m benchmarks.nucleon [PART ...]`."""

import os
import sys
import time
import timeit
from importlib.resources import files
from pathlib import Path

import numpy as np
from scipy.special import logsumexp

import noansatz as na
from benchmarks.nucleon_peer import ZExpansion
from noansatz import nucleon
from noansatz.nucleon.constants import PROTON_MASS, SACHS
from noansatz.nucleon.measurements import mean_square_radius
from noansatz.nucleon.model import TWO_PIONS
from noansatz.results.closure import Calibration, summary

SHORT = na.Posterior(samples=1600, effective_samples=100, chains=4)
TRUTHS = ("kelly", "bbba05", "ye")
TRIALS = 24
REACH = {"GEp": 8.5, "GMp": 31, "GEn": 3.4, "GMn": 10}


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def chi2():
    """On the proton's points, with exact two-photon factors, and on the neutron's."""
    proton, neutron = nucleon.proton_data(two_photon_error=0), nucleon.neutron_data()
    sets = [proton, *([m for m in neutron if m.quantity[:3] == name] for name in ("GEn", "GMn"))]
    row("", "proton", "G_En", "G_Mn")
    for name in ("fit", "amt", "ye", "graczyk", "kelly", "bbba07", "bbba05"):
        source = nucleon.form_factors(name)
        row(name, *(f"{source.chi2(one):.1f}" for one in sets[: 3 if "GEn" in source.names else 1]))
    row("refit, exact factors", f"{nucleon.fit(proton, workers=1).chi2(proton):.1f}")
    row("z-expansion", *(f"{ZExpansion(one).chi2:.1f}" for one in sets))


def predictive(fitted, left_out):
    """The log density of a set's pulls, with its own normalisations integrated out."""
    data, shared = left_out.data, fitted.normalisations
    expected = left_out.prediction(lambda name, q2: fitted[name].samples(q2), None)
    sizes = data.normalisations
    known = sum(shared[key].samples[:, None] * sizes[key] for key in sizes if key in shared)
    own = np.reshape([size for key, size in sizes.items() if key not in shared], (-1, len(data)))
    pulls = (expected * (1 + known) - data.y) / data.point_error
    slopes = own * (expected / data.point_error)[:, None]
    curvature = slopes @ slopes.swapaxes(1, 2) + np.eye(len(own))
    gradient = slopes @ pulls[:, :, None]
    gain = np.sum(gradient * np.linalg.solve(curvature, gradient), axis=(1, 2))
    each = -(np.sum(pulls**2, axis=1) - gain + np.linalg.slogdet(curvature)[1]) / 2
    return logsumexp(each) - np.log(len(each))


def leave_one_out():
    for title, data in (("neutron", nucleon.neutron_data()), ("proton", nucleon.proton_data())):
        peer, scores = ZExpansion(data), []
        for k, one in enumerate(data):
            fitted = nucleon.fit(data[:k] + data[k + 1 :], method=SHORT, workers=1)
            scores.append((predictive(fitted, one), peer.left_out(k)))
            row(one.data.name, len(one.data), *(f"{score:.2f}" for score in scores[-1]))
        ours, theirs = np.transpose(scores)
        error = np.std(ours - theirs, ddof=1) * np.sqrt(len(data))
        gain, wins = f"{sum(ours - theirs):+.1f} ± {error:.1f}", sum(ours > theirs)
        row(title.upper(), f"{sum(ours):.1f}", f"{sum(theirs):.1f}", gain, f"{wins} of {len(data)}")


def noisy_copy(measurements, truth, random):
    shifts = {}
    for one in measurements:
        data, scale = one.data, 1.0
        for key, size in data.normalisations.items():
            scale = scale + size * shifts.setdefault(key or data.name, random.normal())
        exact = one.prediction(lambda name, q2: truth[name](q2), None)
        y = random.normal(exact * scale, data.point_error)
        yield nucleon.Measurement(one.quantity, data.changed(y=y))


def closure():
    """The share of 68% and 95% intervals that hold the truth."""
    inside = {name: np.geomspace(0.01, high, 30) for name, high in REACH.items()}
    beyond = {name: high * np.geomspace(1.3, 10, 6) for name, high in REACH.items()}
    row("truth", "curve", "within the data", "to ten times their Q²", "⟨r²⟩", "its mean pull")
    shares = []
    for index, source in enumerate(TRUTHS):
        truth, found = nucleon.form_factors(source), {name: [] for name in SACHS}
        for trial in range(TRIALS):
            random = np.random.default_rng([index, trial])
            for data in (nucleon.proton_data(), nucleon.neutron_data()):
                copy = list(noisy_copy(data, truth, random))
                fitted = nucleon.fit(copy, method=SHORT, seed=trial, workers=1)
                for name in set(SACHS) & set(fitted.names):
                    curve, radius = fitted[name], fitted.mean_square_radius(name)
                    parts = curve.at(inside[name]), curve.at(beyond[name]), radius
                    found[name].append([summary(part) for part in parts])
        for name, trials in found.items():
            slope = truth[name].derivative()(0.0)
            exact = truth[name](inside[name]), truth[name](beyond[name])
            parts = zip(
                (*exact, [mean_square_radius(name, slope)]), zip(*trials, strict=True), strict=True
            )
            tested = [Calibration.of(None, [true] * TRIALS, fits) for true, fits in parts]
            shares.append([(one.coverage68.value, one.coverage95.value) for one in tested])
            row(source, name, *map(percent, shares[-1]), f"{tested[-1].mean_pull.value:+.1f}")
    row("all", "all", *map(percent, np.mean(shares, axis=0)), "")


def percent(shares):
    return " / ".join(f"{share:.0%}" for share in shares)


def radii():
    """How the radii move with the prior's threshold."""
    row("threshold", "r_Ep", "r_Mp", "r_Mn", "⟨r²⟩_En", "χ²")
    for threshold in (TWO_PIONS / 4, TWO_PIONS, 9 / 4 * TWO_PIONS, 0.6):
        shipped = threshold == TWO_PIONS
        fitted = nucleon.form_factors() if shipped else nucleon.fit(threshold=threshold, workers=1)
        found = *map(fitted.radius, ("GEp", "GMp", "GMn")), fitted.mean_square_radius("GEn")
        row(f"{threshold:.3f}", *found, f"{fitted.verdict.chi2:.1f}")
    atomic = na.Data(y=[0.8407**2], error=2 * 0.8407 * 0.0006, name="spectroscopy")
    fitted = nucleon.form_factors().refit(nucleon.Measurement("r2_Ep", atomic), workers=1)
    found = *map(fitted.radius, ("GEp", "GMp", "GMn")), fitted.mean_square_radius("GEn")
    row("with spectroscopy", *found, f"{fitted.verdict.chi2:.1f}")


def against_ye():
    """The largest differences from their look-up tables between 0.05 and 3 GeV²."""
    folder = Path(os.environ.get("NOANSATZ_DATA", "../shared/data"), "tables", "nucleon")
    if not folder.is_dir():
        print("Ye's tables are missing: set NOANSATZ_DATA")
        return
    ours, peer = nucleon.form_factors(), ZExpansion(nucleon.world_data())
    row("curve", "difference", "in both errors", "at Q²", "our error / theirs", "from our peer")
    for particle in ("proton", "neutron"):
        table = np.loadtxt(folder / f"{particle}_lookup.dat")
        table = table[(table[:, 0] >= 0.05) & (table[:, 0] <= 3)].T
        for kind, (value, error) in (("GE", table[1:3]), ("GM", table[4:6])):
            name = kind + particle[0]
            found = ours[f"{name}_over_dipole"].at(table[0])
            miss, ratio = abs(found.value - value), found.std / error
            pulls = miss / np.hypot(error, found.std)
            largest = f"{max(miss / value):.1%}", f"{max(pulls):.1f}"
            where, widths = table[0, pulls.argmax()], f"{min(ratio):.2f} to {max(ratio):.2f}"
            same_data = abs(found.value / peer.over_dipole(name, table[0]) - 1)
            row(name, *largest, f"{where:.2g}", widths, f"{max(same_data):.1%}")


def speed():
    q2 = np.random.default_rng(0).uniform(0, 10, 10**6)

    def kelly():
        t = q2 / (4 * PROTON_MASS**2)
        return (1 - 0.24 * t) / (1 + t * (10.98 + t * (12.82 + 21.97 * t)))

    def seconds(work, repeat):
        return min(timeit.repeat(work, timer=time.process_time, number=1, repeat=repeat))

    row("file", f"{len((files(nucleon) / 'tables' / 'world.fit').read_bytes()) / 1e6:.2f} MB")
    row("loading", f"{seconds(nucleon.form_factors, 3) * 1000:.0f} ms")
    row("Kelly's formula", f"{seconds(kelly, 20) * 1000:.1f} ms")
    ff = nucleon.form_factors()
    for name in ("GEp", "F2V"):
        times = (seconds(lambda c=ff[name]: (c(q2), c.std(q2)), repeat) for repeat in (1, 20))
        row(f"{name} with errors: first call, later", *(f"{t * 1000:.1f} ms" for t in times))


PARTS = {part.__name__: part for part in (speed, chi2, against_ye, radii, leave_one_out, closure)}


def main():
    for name in sys.argv[1:] or PARTS:
        print(f"\n{name}")
        PARTS[name]()


if __name__ == "__main__":
    main()
