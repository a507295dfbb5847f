"""Refitting and reweighting with a user's measurements, from Python and the command line."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

import noansatz as na
from noansatz import nucleon
from noansatz.cli.main import main
from noansatz.nucleon import Measurement


@pytest.fixture(scope="module")
def neutron():
    return nucleon.fit(nucleon.neutron_data(), method=na.Posterior(samples=1200), workers=1)


@pytest.fixture
def run(capsys):
    def command(*words):
        status = main(["nucleon", *map(str, words)])
        out, err = capsys.readouterr()
        return out if status == 0 else (status, err)

    return command


def combined(prior, value, error):
    weight = prior.std**2 / (prior.std**2 + error**2)
    return prior.value + weight * (value - prior.value), error * weight**0.5


def test_a_fit_of_the_neutron_alone_repeats_the_shipped_one(ff, neutron):
    q2 = np.array([0.1, 0.5, 1.5, 3.0])
    for name in ("GEn", "GMn"):
        assert (abs(neutron[name](q2) - ff[name](q2)) < 0.3 * ff[name].std(q2)).all()
        assert_allclose(neutron[name].std(q2), ff[name].std(q2), rtol=0.2)
    with pytest.raises(na.InputError, match="has no GEp and GMp"):
        neutron["F1V"]


def test_a_new_point_combines_with_the_fit_as_two_measurements_do(neutron):
    before = neutron.GEn.at(1.0)
    value, error = before.value + 1.5 * before.std, before.std
    new = Measurement("GEn", na.Data([1.0], [value], error))
    mean, std = combined(before, value, error)
    for after in (neutron.reweight(new), neutron.refit(new, workers=1)):
        assert after.verdict.points == 71
        assert after.GEn(1.0) == pytest.approx(mean, abs=0.25 * std)
        assert after.GEn.std(1.0) == pytest.approx(std, rel=0.15)


def test_a_radius_is_a_measurement_too(neutron):
    known = Measurement("r2_En", na.Data(y=[-0.1155], error=0.0017))
    after = neutron.refit(known, workers=1)
    found = after.mean_square_radius("GEn")
    assert (found.value, found.std) == pytest.approx((-0.1155, 0.0017), abs=3e-4)
    assert after.chi2(known) < 0.05


def test_a_reweighted_fit_is_saved_whole(ff, tmp_path):
    section = ff.rosenbluth([2.0, 4.0], [30.0, 50.0])
    data = na.Data([[2, 30], [4, 50]], 1.005 * section.value, section.std, normalisation=0.002)
    after = ff.reweight(Measurement("ep", data))
    assert (after.rosenbluth(2.0, 30.0).value - section.value[0]) > 0.1 * section.std[0]
    after.save(tmp_path / "mine.fit")
    with pytest.raises(na.InputError, match="holds nucleon form factors"):
        na.load(tmp_path / "mine.fit")
    loaded = nucleon.form_factors(tmp_path / "mine.fit")
    assert loaded.charged_current(1.0).value == after.charged_current(1.0).value
    assert loaded.verdict.points == 703


@pytest.mark.parametrize(
    ("quantity", "data", "message"),
    [
        ("Gen", na.Data([1], [1], 1), "unknown measured quantity"),
        ("GEn", na.Data([1, 2], [1, 2]), "with errors"),
        ("GEn", na.Data([-1], [1], 1), "Q² = -1"),
        ("GEn", na.Data([250_000], [1], 1), "in GeV"),
        ("ep", na.Data([1], [1], 1), "two columns"),
        ("ep", na.Data([[1, 200]], [1], 1), "angle"),
    ],
)
def test_bad_measurements_are_refused(quantity, data, message):
    with pytest.raises(na.InputError, match=message):
        Measurement(quantity, data)


def test_data_never_count_twice(neutron):
    for call in (neutron.reweight, neutron.refit):
        with pytest.raises(na.InputError, match="Rock1982 is in the fit already"):
            call(nucleon.neutron_data()[-1])


def test_the_commands_print_what_python_gives(ff, run):
    assert run().split()[:5] == ["Q²/GeV²", "GEp", "GMp", "GEn", "GMn"]
    table = json.loads(run("table", "F1p", "GA", "--at", 0.5, 2, "--json"))
    assert_allclose(table["covariance"], ff.covariance([0.5, 2], ["F1p", "GA"]))
    assert run("table", "GA", "--at", 0, "--g-a", -1.2, 0.1).endswith("-1.20 ± 0.10\n")
    assert repr(ff.radius("GMn")) in run("radii")
    found = json.loads(run("cross-section", "cc", "--energy", 1, 2, "--antineutrino", "--json"))
    assert_allclose(found["axial_error"], ff.charged_current([1, 2], antineutrino=True).axial_error)
    printed = run("cross-section", "electron", "--energy", 1, "--theta", 30, "--target", "neutron")
    assert repr(ff.rosenbluth(1, 30, "neutron")) in printed


def test_a_table_is_added_on_the_command_line(neutron, run, tmp_path):
    old, new, table = tmp_path / "old.fit", tmp_path / "new.fit", tmp_path / "mine.csv"
    neutron.save(old)
    table.write_text("q2,GEn,error\n4.5,0.0095,0.001\n6.8,0.005,0.001\n")
    for how in (["--reweight"], ["--workers", 1]):
        printed = run("fit", "--source", old, "--add", "GEn", table, "--out", new, "--json", *how)
        assert json.loads(printed)["sets"][-1]["name"] == "mine"
        assert nucleon.form_factors(new).GEn.std(5.0) < 0.7 * neutron.GEn.std(5.0)
    assert run("plot", tmp_path / "a.svg", "--source", new, "--compare", "amt", "kelly") == ""
    assert "kelly" in (tmp_path / "a.svg").read_text()
    assert "is an input" in run("fit", "--add", "GEn", table, "--out", table)[1]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("export ff.h --source kelly", "needs a fit"),
        ("cross-section cc --energy 1 --theta 3", "--theta does not apply"),
        ("cross-section electron --energy 1", "needs --theta"),
        ("fit --reweight --out a.fit", "needs new data"),
        ("fit --threshold 0 --out a.fit", "threshold"),
        ("table --at -1", "at least zero"),
    ],
)
def test_bad_commands_get_one_message(run, words, message):
    status, error = run(*words.split())
    assert status == 2 and message in error and error.count("\n") == 1


def test_another_kind_of_fit_is_told_apart(tmp_path):
    na.fit(na.Data([0, 1, 2], [1, 2, 3], 0.1), method="gaussian").save(tmp_path / "plain.fit")
    with pytest.raises(na.InputError, match="holds no nucleon form factors"):
        nucleon.form_factors(tmp_path / "plain.fit")
