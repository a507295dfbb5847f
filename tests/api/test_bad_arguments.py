"""Wrong types and absurd sizes, as fuzzing found them. Each gets one message."""

import numpy as np
import pytest

import noansatz as na
from noansatz import nucleon, partons

X = np.arange(1.0, 7)
Y = np.sin(X) + 2
DATA = na.Data(X, Y, 0.1)


@pytest.fixture(scope="module")
def fit():
    return na.fit(DATA, method="gaussian")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda f: f(10**400), "must be real numbers"),
        (lambda f: f[["f"]], "unknown function or parameter"),
        (lambda f: f.propagate(1.0), "takes a function"),
        (lambda f: f.propagate(lambda sample: sample("a")), "must be real numbers"),
        (lambda f: f.save(None), "name of a file"),
        (lambda f: f.export("a\0.csv"), "no file can have"),
        (lambda f: f.plot(ax=[1, 2]), "one set of Matplotlib's axes"),
        (lambda f: f.plot(color="reddish"), "color is one of"),
        (lambda f: f.report("r.html", results={"a": 1.0}), "estimates by name"),
        (lambda f: na.compare(f, f, at=[]), "at least one x"),
        (lambda f: na.compare(f, f, labels=1), "two names"),
        (lambda f: na.compare(f, f)["g"], "unknown function or parameter"),
        (lambda f: na.closure(f, trials=10**9), "at most 100,000"),
        (lambda _: na.fit(na.Data(X, 1e-200 * Y, 1e-201), method="gaussian"), "change the units"),
        (lambda _: na.fit(DATA, fix={0: 1e300}), "change the units"),
        (lambda _: na.fit(DATA, positive="no"), "True or False"),
        (lambda _: na.fit(DATA, checkpoint=True), "name of a file"),
        (lambda _: na.Replicas(count=10**9), "at most 1,000,000"),
        (lambda _: na.Replicas(fluctuate="no"), "True or False"),
        (lambda _: na.read("~no-such-user/table.csv"), "no such file"),
        (lambda _: na.read([[1], [1, 2]]), "cannot be read"),
        (lambda _: na.read({"x": X, "y": Y}, x="9" * 5000), "a name or a number"),
        (lambda _: nucleon.Weak(sin2_theta_W=23), "from 0 to 1"),
        (lambda _: nucleon.Weak(M_A=1014), "in GeV"),
        (lambda _: nucleon.form_factors("kelly").charged_current(1e300), "in GeV"),
        (lambda _: nucleon.form_factors("kelly").charged_current(1, antineutrino="no"), "True or"),
        (lambda _: partons.table(np.ones((0, 2)), [0.1, 0.2], "g"), "the weights have shape"),
        (lambda _: partons.table([[1]], [0.1], "g", scale=[1, 2]), "one number"),
        (lambda _: partons.table([[1]], [0.1], "g").predict("NNPDF40"), "a set of partons"),
        (lambda _: partons.data_set(partons.table([[1]], [0.1], "g"), 1, 1).rows([3]), "its rows"),
    ],
)
def test_one_message(fit, call, message):
    with pytest.raises(na.InputError, match=message):
        call(fit)


def test_a_single_note_is_not_taken_letter_by_letter():
    assert na.Data(X, Y, notes="preliminary").notes == ("preliminary",)


def test_a_tilde_is_the_home_folder_in_writing_as_in_reading(fit, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    fit.save("~/kept.fit")
    assert na.load(tmp_path / "kept.fit")(2) == na.load("~/kept.fit")(2) == fit(2)


def test_a_cross_section_far_beyond_the_allowed_q2_is_zero():
    assert nucleon.form_factors("kelly").charged_current(1, 1e300).value == 0
