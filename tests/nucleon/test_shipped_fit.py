"""The fit that comes with the package."""

import shutil
import subprocess
import sys
from importlib.resources import files

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.constants import value

import noansatz as na
from noansatz import nucleon
from noansatz.data.covariance import correlation_of
from noansatz.nucleon.smoothness import is_smooth

SACHS = ("GEp", "GMp", "GEn", "GMn")
MOMENTS = [value(f"{n} mag. mom. to nuclear magneton ratio") for n in ("proton", "neutron")]


def test_the_static_limits_hold_in_every_sample(ff):
    for name, limit in zip(SACHS, (1, MOMENTS[0], 0, MOMENTS[1]), strict=True):
        assert (ff[name].samples(0.0) == limit).all()


def test_it_describes_the_proton_with_exact_two_photon_factors(ff):
    data = nucleon.proton_data(two_photon_error=0)
    assert sum(len(one.data) for one in data) == 631
    assert len({key for one in data for key in one.data.normalisations}) == 31
    assert ff.chi2(data) <= 585


@pytest.mark.parametrize("quantity", ["GEn", "GMn_over_dipole"])
def test_it_describes_the_neutron_better_than_kelly(ff, quantity):
    data = [one for one in nucleon.neutron_data() if one.quantity == quantity]
    assert ff.chi2(data) < nucleon.form_factors("kelly").chi2(data) - 5


def test_the_file_still_means_what_it_meant_when_it_was_written(ff):
    """If this fails, the model or the networks' formulas have changed: rebuild the file."""
    for name in SACHS:
        q2 = np.geomspace(1e-3, 1e5, 1000)
        exact = ff[name].at(q2[::37])
        assert (abs(ff[name](q2)[::37] - exact.value) < 0.01 * exact.std).all()
        assert_allclose(ff[name].std(q2)[::37], exact.std, rtol=1e-3)
    for kept, now in zip(ff.measurements, nucleon.world_data(), strict=True):
        assert kept.quantity == now.quantity
        assert_allclose([kept.data.y, kept.data.error], [now.data.y, now.data.error])


def test_the_verdict_names_the_tension_among_the_polarisation_data(ff):
    assert ff.verdict.points == 701
    assert ff.verdict.figures["converged"]
    assert ff.verdict.chi2 == pytest.approx(ff.chi2(ff.measurements), abs=0.5)
    assert ff.verdict.support["GEn"][1] == pytest.approx(3.41)
    (tension,) = (warning for warning in ff.verdict.warnings if "tension" in warning)
    assert "Zhan2011" in tension and "Crawford2007" in tension
    assert "in tension" in str(ff)


def test_far_beyond_the_data_the_samples_are_physical_and_the_bands_wide(ff):
    q2 = np.geomspace(1e-3, 1e12, 200)
    assert is_smooth(ff).all()
    for name in SACHS:
        ratio = ff[f"{name}_over_dipole"]
        assert abs(ratio.samples(q2)).max() <= 10
        assert ratio.std(1e4) > 0.5 * abs(ratio(1e4))
        end = ff.verdict.support[name][1][0]
        assert ratio.std(30 * end) > 2 * ratio.std(end) > 4 * ratio.std(1.0)
    for name in ("GMp", "GMn"):
        assert ff[f"{name}_over_dipole"].samples(q2).min() >= 0.1
        assert (np.diff(abs(ff[name](q2))) < 0).all()


def test_it_is_near_the_tables_of_ye(ff, outside_data):
    for particle in ("proton", "neutron"):
        table = np.loadtxt(outside_data / "tables" / "nucleon" / f"{particle}_lookup.dat")
        table = table[(table[:, 0] >= 0.05) & (table[:, 0] <= 3)][::5].T
        for kind, (theirs, error) in (("GE", table[1:3]), ("GM", table[4:6])):
            ours = ff[f"{kind}{particle[0]}_over_dipole"].at(table[0])
            assert (abs(ours.value - theirs) < 3 * np.hypot(ours.std, error)).all()


def test_derived_curves_follow_their_definitions_in_every_sample(ff):
    q2 = np.array([0, 0.1, 1.0, 7.0])
    f = {name: ff[name].samples(q2) for name in ff.names}
    for n, mass, moment in (("p", 0.938272089, MOMENTS[0]), ("n", 0.939565422, MOMENTS[1])):
        assert_allclose(f[f"F1{n}"] + f[f"F2{n}"], f[f"GM{n}"])
        assert_allclose(f[f"F1{n}"] - q2 / 4 / mass**2 * f[f"F2{n}"], f[f"GE{n}"], atol=1e-9)
        assert_allclose(f[f"ratio_{n}"], moment * f[f"GE{n}"] / f[f"GM{n}"])
        assert_allclose(f[f"GM{n}_over_dipole"], f[f"GM{n}"] / moment * (1 + q2 / 0.71) ** 2)
    assert_allclose(f["F2V"] + f["F2S"], 2 * f["F2p"])
    assert_allclose(f["GEV"], f["GEp"] - f["GEn"])
    assert_allclose(f["GP"], 4 * 0.93892**2 * f["GA"] / (0.13957**2 + q2), rtol=1e-5)
    assert_allclose(f["GAp_NC"] - f["GAn_NC"], f["GA"])
    assert_allclose(f["GAp_NC"] + f["GAn_NC"], -f["GA_strange"], atol=1e-15)
    assert_allclose(
        ff.predict(lambda f: f.q2 * f.F2p / f.F1p).samples(q2), q2 * f["F2p"] / f["F1p"]
    )


def test_cross_sections_tie_the_errors_of_the_proton_together(ff):
    correlation = correlation_of(ff.covariance([0.5], ["GEp", "GMp", "GMn"]))
    assert abs(correlation[0, 1]) > 0.2 > 2 * abs(correlation[0, 2])
    assert correlation_of(ff.GMp.covariance([1.0, 1.5]))[0, 1] > 0.7


def test_radii_are_the_slopes_of_the_samples(ff):
    step, size = 1e-7, 6 * 0.19732698**2
    for name in SACHS:
        ends = ff[name].samples([0, step])
        slope = np.diff(ends)[:, 0] / step / (ends[0, 0] or 1)
        assert_allclose(ff.mean_square_radius(name).samples, -size * slope, atol=1e-5)
    assert_allclose(ff.radius("GEp").samples ** 2, ff.mean_square_radius("GEp").samples)
    slopes = np.diff(ff.GMp([1 - 1e-6, 1 + 1e-6])) / 2e-6
    assert ff.GMp.derivative()(1.0) == pytest.approx(slopes[0], rel=1e-6)


def test_many_points_keep_their_shape_and_agree_with_few(ff):
    q2 = np.random.default_rng(0).exponential(2, (40, 50))
    q2[0, 0] = 0
    for curve in (ff.F2V, ff.GA, nucleon.form_factors("ye").GEn):
        exact = curve.at(q2[0])
        assert_allclose(curve(q2)[0], exact.value, rtol=5e-5)
        assert_allclose(curve.std(q2)[0], exact.std, rtol=1e-3, atol=1e-13)
    assert np.isfinite(ff.GEp(np.geomspace(1, 1e15, 1000))).all()
    assert ff.GEp(np.zeros(1000))[0] == 1


def test_it_is_small_and_loads_without_numba():
    assert len((files(nucleon) / "tables" / "world.fit").read_bytes()) < 2_000_000
    script = """
import sys
from noansatz import nucleon
ff = nucleon.form_factors()
ff.GMn.std(1.0), ff.radius("GEp"), ff.charged_current(1.0)
assert not {"numba", "matplotlib"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda ff: ff.GEp(-1.0), "at least zero"),
        (lambda ff: ff.GEp(np.r_[np.ones(2000), np.nan]), "nan"),
        (lambda ff: ff["GEP"], "unknown form factor"),
        (lambda ff: ff.radius("GEn"), "mean_square_radius"),
        (lambda ff: ff.export("ff.txt"), "kind of code"),
        (lambda ff: nucleon.form_factors("kely"), "Did you mean 'kelly'"),
        (lambda ff: nucleon.Weak(g_A=1.27), "negative"),
        (lambda ff: nucleon.Weak(M_A=(1, -0.1)), "error from zero"),
    ],
)
def test_bad_input_is_refused(ff, call, message):
    with pytest.raises(na.InputError, match=message):
        call(ff)


PROGRAMS = {
    "g++": """#include <cstdio>
#include "ff.h"
int main() {
  for (double x; std::scanf("%lf", &x) == 1;) {
LINES
  }
}
""",
    "gfortran": """program main
  use ff_fit
  implicit none
  double precision :: x
  integer :: k, status
  do
    read (*, *, iostat=status) x
    if (status /= 0) exit
LINES
  end do
end program
""",
}
LINES = {
    "g++": """std::printf("%.12g ", F(x));
for (int k = 0; k < ff_variations; ++k) std::printf("%.12g ", F_variation(x, k));""",
    "gfortran": "print *, F(x), (F_variation(x, k), k = 1, ff_variations)",
}


@pytest.mark.parametrize("compiler", ["g++", pytest.param("gfortran", marks=pytest.mark.slow)])
def test_exported_code_has_the_curves_and_their_correlations(ff, compiler, tmp_path):
    if not shutil.which(compiler):
        pytest.skip(f"no {compiler}")
    sources = ["main.cpp"] if compiler == "g++" else ["ff.f90", "main.f90"]
    ff.export(tmp_path / ("ff.h" if compiler == "g++" else "ff.f90"))
    lines = "\n".join(LINES[compiler].replace("F", f"ff_{name}") for name in SACHS)
    (tmp_path / sources[-1]).write_text(PROGRAMS[compiler].replace("LINES", lines))
    subprocess.run([compiler, *sources, "-o", "main"], cwd=tmp_path, check=True)
    q2 = np.geomspace(2e-4, 7e11, 41)
    given = "".join(f"{x:.17g}\n" for x in (0, *q2))
    printed = subprocess.run(
        [tmp_path / "main"], input=given, capture_output=True, text=True
    ).stdout
    at_zero, *rows = np.array(printed.split(), float).reshape(len(q2) + 1, 4, -1)
    assert_allclose(at_zero[:, 0], [ff[name](0.0) for name in SACHS], rtol=1e-9)
    assert abs(at_zero[:, 1:]).max() < 1e-12
    rows = np.swapaxes(rows, 0, 1).reshape(4 * len(q2), -1)
    found, exact = rows[:, 1:] @ rows[:, 1:].T, ff.covariance(q2)
    error = np.sqrt(np.diag(exact))
    assert (abs(rows[:, 0] - np.hstack([ff[name](q2) for name in SACHS])) < 0.01 * error).all()
    assert_allclose(np.sqrt(np.diag(found)), error, rtol=0.01)
    assert abs(correlation_of(found) - correlation_of(exact)).max() < 0.02
