import csv
import json
import re
import runpy
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from numpy.polynomial.chebyshev import chebval

import noansatz as na
from noansatz.data.covariance import correlation_of
from noansatz.output.exports.source import code_name, identifiers

pytestmark = pytest.mark.filterwarnings("error:the exported table")

KEPT = sorted(Path(__file__).parent.glob("kept/version-1/*.fit"))
C_PROGRAM = """
#include <stdio.h>
#include "model.h"
#include "model.h"
int main(void) {
  double x;
  while (scanf("%lf", &x) == 1) {
    printf("%.17g %.17g", F(x), F_error(x));
    for (int k = 0; k < model_variations; ++k) printf(" %.17g", F_variation(x, k));
    puts("");
  }
  return 0;
}
"""
FORTRAN_PROGRAM = """
program main
  use model_fit
  implicit none
  double precision :: x
  integer :: k, status
  do
    read (*, *, iostat=status) x
    if (status /= 0) exit
    print '(*(es26.16e3))', F(x), F_error(x), &
      (F_variation(x, k), k = 1, model_variations)
  end do
end program
"""
COMPILED = {
    "g++": ("model.h", "main.cpp", C_PROGRAM, ["-std=c++11"]),
    "gcc": ("model.h", "main.c", C_PROGRAM, ["-std=c99"]),
    "gfortran": ("model.f90", "main.f90", FORTRAN_PROGRAM, ["-std=f2008", "model.f90"]),
}
LANGUAGES = ["python", *COMPILED]


def exported(curve, language, folder, functions, x):
    """Rows of value, error and variations, as the exported code computes them."""
    if language == "python":
        curve.export(folder / "model.py")
        names = runpy.run_path(str(folder / "model.py"))
        ks = range(names["model_variations"])
        return np.array(
            [
                [names[f](v), names[f"{f}_error"](v), *(names[f"{f}_variation"](v, k) for k in ks)]
                for f in functions
                for v in x
            ]
        )
    if not shutil.which(language):
        pytest.skip(f"no {language}")
    export, main, program, flags = COMPILED[language]
    curve.export(folder / export)
    lines = []
    for function in functions:
        (folder / main).write_text(re.sub(r"\bF(?=[(_])", function, program))
        command = [language, "-Wall", "-Wextra", "-pedantic", *flags, main, "-o", "main", "-lm"]
        built = subprocess.run(command, cwd=folder, capture_output=True, text=True)
        assert (built.returncode, built.stderr) == (0, "")
        given = "".join(f"{value:.17g}\n" for value in x)
        lines += subprocess.check_output([folder / "main"], input=given, text=True).splitlines()
    return np.loadtxt(lines, ndmin=2)


def assert_follows(rows, mean, covariance):
    std = np.sqrt(np.diag(covariance))
    assert abs((rows[:, 0] - mean) / std).max() < 0.01
    assert abs(rows[:, 1] / std - 1).max() < 0.01
    variations = rows[:, 2:]
    assert np.allclose(np.linalg.norm(variations, axis=1), rows[:, 1])
    assert abs(correlation_of(variations @ variations.T) - correlation_of(covariance)).max() < 0.02


@pytest.mark.parametrize("language", LANGUAGES)
def test_code_follows_the_fit_and_gives_nan_outside(fit, language, tmp_path):
    x = np.r_[1e-3, np.random.default_rng(0).uniform(0, 5.5, 200)]
    rows = exported(fit, language, tmp_path, ["model"], [*x, 0, -0.01, 5.51])
    assert_follows(rows[:-3], fit(x), fit.covariance(x))
    assert rows[-3, :2] == pytest.approx([1, 0], abs=1e-7)
    assert np.isnan(rows[-2:]).all()
    assert next(tmp_path.glob("model.*")).stat().st_size < 100_000


@pytest.mark.parametrize("language", ["python", "g++", "gfortran"])
def test_functions_share_variations_whatever_their_names(joint_fit, language, tmp_path):
    x = np.linspace(0.05, 2.95, 25)
    rows = exported(joint_fit, language, tmp_path, ["model_f1", "model_f2"], x)
    samples = np.hstack([joint_fit[f].samples(x) for f in joint_fit.functions])
    assert_follows(rows, samples.mean(axis=0), np.cov(samples.T))


def test_functions_exported_one_by_one_share_variations_too(joint_fit, tmp_path):
    curves, x = [joint_fit[f] for f in joint_fit.functions], np.linspace(0.1, 2.9, 9)
    rows = np.vstack([exported(curve, "python", tmp_path, ["model"], x) for curve in curves])
    samples = np.hstack([curve.samples(x) for curve in curves])
    assert_follows(rows, samples.mean(axis=0), np.cov(samples.T))


def test_a_gaussian_fit_and_its_derivative_export(gaussian_fit, tmp_path):
    x = np.linspace(0, 5.4, 77)
    for curve in (gaussian_fit, gaussian_fit.derivative()):
        rows = exported(curve, "python", tmp_path, ["model"], x)
        assert_follows(rows, curve(x), curve.covariance(x))


@pytest.mark.parametrize("path", KEPT, ids=lambda path: path.stem)
def test_fits_of_every_method_export(path, tmp_path):
    fit, x = na.load(path), np.linspace(0.01, 3.1, 60)
    curve = fit[fit.functions[-1]]
    rows = exported(curve, "python", tmp_path, ["model"], x)
    assert_follows(rows, curve(x), curve.covariance(x))


def test_a_range_reaches_further(gaussian_fit, tmp_path):
    gaussian_fit.export(tmp_path / "far.py", "g", x_range=(-1, 20))
    value = runpy.run_path(str(tmp_path / "far.py"))["g"](19.0)
    assert abs(value - gaussian_fit(19)) < 0.01 * gaussian_fit.std(19)


def test_csv_and_json_hold_the_covariance(fit, tmp_path):
    x = [0.5, 1, 4]
    fit.export(tmp_path / "a.csv", x=x)
    fit.export(tmp_path / "a.json")
    table = np.loadtxt(tmp_path / "a.csv", delimiter=",", skiprows=1)
    assert np.allclose(table, np.c_[x, fit(x), fit.std(x), fit.covariance(x)], 1e-12, 0)
    content = json.loads((tmp_path / "a.json").read_text())
    assert (content["x"][0], content["x"][-1]) == (0, 5)
    assert np.allclose(content["covariance"], fit.covariance(content["x"]), 1e-9, 1e-20)


def test_names_stay_text_in_spreadsheets_and_latex(joint_fit, tmp_path):
    joint_fit.export(tmp_path / "a.csv", x=[1])
    with open(tmp_path / "a.csv") as stream:
        assert [row[0] for row in csv.reader(stream)] == ["function", "'=1+1", "*/ ??/ \\"]
    joint_fit["=1+1"].export(tmp_path / "a.tex", "$x_{", x=[1])
    value = repr(joint_fit["=1+1"].at(1)).replace("±", r"\pm")
    lines = (tmp_path / "a.tex").read_text().splitlines()
    assert r"$x$ & \$x\_\{ \\" in lines
    assert rf"$1$ & ${value}$ \\" in lines


@pytest.mark.parametrize(("which", "most"), [("fit", 0.15), ("gaussian_fit", 0.01)])
def test_the_printed_formula_is_as_accurate_as_it_says(which, most, request, tmp_path):
    curve = request.getfixturevalue(which)
    curve.export(tmp_path / "a.tex", formula=True, x_range=(0.2, 5))
    text = re.sub(r"\\times 10\^\{(.*?)\}", r"e\1", (tmp_path / "a.tex").read_text())
    shift = re.search(r"u\(x\) = \\ln\(x \+ (.*?)\)", text)
    x = np.linspace(0.2, 5, 97)
    u = np.log(x + float(shift[1])) if shift else x
    t = 2 * (u - u[0]) / (u[-1] - u[0]) - 1
    columns = zip(*re.findall(r"^\d+ & (.*) & (.*) \\\\", text, re.MULTILINE), strict=True)
    mean, variance = (chebval(t, [float(c.strip("$")) for c in cells if c]) for cells in columns)
    mean = np.exp(mean) if r"f(x) = \exp" in text else mean
    variance = np.exp(variance) if r"2(x) = \exp" in text else variance
    stated = [float(number) for number in re.findall(r"within \$([\d.]+)", text)]
    width = curve.std(x)
    assert abs((mean - curve(x)) / width).max() < stated[0] <= most
    assert abs(np.sqrt(variance) / width - 1).max() < stated[1] <= most


def test_names_in_code_are_valid_and_distinct():
    stems = ["G_Mn", "my fit-2", "2009", "double", "gamma", "σ"]
    names = ["G_Mn", "my_fit_2", "fit_2009", "fit_double", "fit_gamma", "fit"]
    assert [code_name(None, stem) for stem in stems] == names
    assert identifiers("n", ["GE", "GM"]) == ["n_GE", "n_GM"]
    assert identifiers("n", ["g", "G"]) == identifiers("n", ["f", "f error"]) == ["n_f1", "n_f2"]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("a.txt", {}, "unknown kind of export '.txt'"),
        ("a.h", {"name": "*/"}, "cannot name a function"),
        ("a.h", {"x": [1, 2]}, "points are for tables"),
        ("a.h", {"x_range": (2, 1)}, "a range is"),
        ("a.csv", {"formula": True}, "written as LaTeX"),
        ("missing/a.csv", {}, "cannot write"),
    ],
)
def test_bad_requests_write_nothing(gaussian_fit, tmp_path, name, options, message):
    with pytest.raises(na.InputError, match=message):
        gaussian_fit.export(tmp_path / name, **options)
    assert not list(tmp_path.iterdir())


def test_gvars_keep_the_correlations(fit, gaussian_fit, joint_fit):
    gvar = pytest.importorskip("gvar")
    x = [0.5, 0.6, 3]
    for curve in (fit, gaussian_fit):
        assert np.allclose(gvar.mean(curve.to_gvar(x)), curve(x))
        assert np.allclose(gvar.evalcov(curve.to_gvar(x)), curve.covariance(x), atol=0)
    assert fit.to_gvar(1.0).sdev == pytest.approx(fit.std(1.0))
    whole, part = fit.integral(0, 3).to_gvar(fit.integral(0, 2))
    assert (whole - part).sdev == pytest.approx(fit.integral(2, 3).std, rel=1e-4)
    for curve in (fit, gaussian_fit):
        apart = curve.to_gvar(0.5) - curve.to_gvar([0.6])[0]
        assert apart.sdev == pytest.approx(
            np.sqrt(curve.covariance([0.5, 0.6]) @ [1, -1] @ [1, -1])
        )
        twice = curve.propagate(lambda f: 2 * f(0.5)).to_gvar()
        assert gvar.evalcorr([twice, curve.to_gvar(0.5)])[0, 1] == pytest.approx(1)
    f, g = joint_fit.functions
    values = joint_fit.to_gvar(1.0)
    assert (values[f.name] + values[g.name]).sdev == pytest.approx(
        joint_fit.predict(f(1) + g(1)).std
    )
    with pytest.raises(na.InputError, match="different fits"):
        fit.at(1).to_gvar(joint_fit["c"])


def test_an_error_far_below_the_value_is_exported(tmp_path):
    x = np.linspace(0, 0.3, 40)
    fit = na.fit(na.Data(x, np.random.default_rng(0).normal(1e12 + 30 * np.sin(20 * x), 3), 3))
    fit.export(tmp_path / "clock.py")
    error = runpy.run_path(str(tmp_path / "clock.py"))["clock_error"]
    np.testing.assert_allclose([error(at) for at in x], fit.std(x), rtol=0.02)
