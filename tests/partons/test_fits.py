import json
import os
import subprocess
import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

import noansatz as na
from noansatz import partons
from noansatz.cli.main import main
from noansatz.methods.replicas import AtLeast
from noansatz.partons.posterior import PhysicalPosterior

X = np.array([0.01, 0.05, 0.2, 0.5])
FEW = partons.replicas(count=8)


def test_the_fit_describes_linear_ratio_and_quadratic_data(toy_fit, truth):
    assert toy_fit.chi2_by_set["total"] < partons.chi2(toy_fit.setting.sets, truth)["total"]
    first = SimpleNamespace(xf=lambda name, x, _: toy_fit[name].samples(x)[0])
    for data in toy_fit.setting.sets:
        found = toy_fit.predict(data)
        assert np.mean(((found.value - data.predict(truth)) / found.std) ** 2) < 2.5**2
        np.testing.assert_allclose(found.samples[0], data.predict(first))
    assert not toy_fit.verdict.warnings


def test_sum_rules_hold_in_every_replica_by_another_integrator(toy_fit):
    expected = {("u", "ubar"): 2, ("d", "dbar"): 1, ("s", "sbar"): 0, ("c", "cbar"): 0}
    t = np.linspace(0, 1, 801)[1:]
    x, weights = t**8, 8 * t**7 / 800
    for (quark, antiquark), number in expected.items():
        found = (toy_fit[quark].samples(x) - toy_fit[antiquark].samples(x)) / x @ weights
        np.testing.assert_allclose(found, number, atol=1e-6)
    every = sum(toy_fit[name].samples(x) for name in partons.FLAVOURS)
    np.testing.assert_allclose(every @ weights, 1, atol=1e-6)
    for name in ("T3", "T8"):
        assert abs(toy_fit[name].samples(1e-30)).max() < 1e-4


def test_positivity_holds_against_the_data(toy):
    gluon = partons.table(np.eye(4), X, "g", name="gluon")
    sets = [toy.toy_data()[0], partons.data_set(gluon, [2, 1.5, 0.5, -0.04], 0.02)]
    assert partons.fit(sets, method=FEW, t0=0).predict(gluon).samples[:, -1].max() < 0.01
    held = partons.fit(sets, method=FEW, t0=0, positive=gluon).predict(gluon).samples
    assert 0 <= held[:, -1].min() < 0.005


def test_bands_cover_what_the_data_leave_free(toy, truth):
    """F₂ alone cannot tell the sea from the valence, and the true sea is close to its bound."""
    held, x = ["g", "ubar", "dbar", "s", "sbar"], np.linspace(0.05, 0.7, 14)
    fit = partons.fit(
        toy.toy_data()[:2], method=partons.replicas(count=48), positive=held, t0=truth
    )
    for name in ("Sigma", "V", "V8", "T8"):
        below = (fit[name].samples(x) < truth.xf(name, x, 1.65)).mean(axis=0)
        assert np.mean(abs(below - 0.5) < 0.475) > 0.75, name


def test_data_overrule_the_prior_of_the_sea(toy):
    """At x = 0.5 this strangeness is far above any draw's."""
    strange = partons.table(np.eye(4), X, "sbar", name="strange")
    data = partons.data_set(strange, [0.3, 0.25, 0.2, 0.15], 0.005)
    found = partons.fit(data, method=partons.replicas(count=48, epochs=150), t0=0).predict(strange)
    np.testing.assert_allclose(found.value, data.y, atol=0.0025)
    np.testing.assert_allclose(found.std, 0.005, rtol=0.4)


def test_t0_removes_the_bias_of_a_normalisation():
    """Two measurements of one value, 1.5 ± 0.15 and 1.0 ± 0.1, with a common error of 20%."""
    table = partons.table(np.ones((2, 1)), [0.1], "g")
    data = partons.data_set(table, [1.5, 1.0], [0.15, 0.1], normalisation=0.2)
    method = partons.replicas(count=64, validation=0, epochs=60)
    biased, right = (partons.fit(data, method=method, t0=n).xf("g", 0.1) for n in (0, 2))
    assert right - biased == pytest.approx(1.154 - 0.882, abs=0.04)


def test_a_theory_covariance_widens_the_band(toy):
    data, method = toy.toy_data()[0], partons.replicas(count=96, patience=50)
    theory = np.outer(0.1 * data.y, 0.1 * data.y)
    fit = partons.fit(data, method=method, theory_covariance=theory, t0=0)
    assert np.median(fit.predict(data).std / data.y) == pytest.approx(0.102, abs=0.025)


def test_feature_scaling_has_one_input_and_no_prefactor(toy):
    fit = partons.fit(toy.toy_data(), method=partons.replicas("features", count=8), t0=1)
    core = fit.distribution.cores["g"]
    assert len(core.features) == 1 and core.exponents is None and fit.chi2_by_set["total"] < 1.3


def test_iterated_exponents_stay_integrable(toy, truth):
    fit = partons.fit(toy.toy_data(), method=partons.replicas(count=8, iterations=1), t0=truth)
    ranges = fit.solution.diagnostics.record.exponents
    assert min(ends.min() for ends in ranges.values()) >= 0
    assert ranges["V"].tolist() != [[0, 0.8], [0, 1]]


def test_effective_exponents_are_local_slopes(toy_fit):
    alpha, beta = toy_fit.effective_exponents("u")
    change = np.diff(np.log(toy_fit["u"].samples([0.2 - 1e-6, 0.2 + 1e-6])))[:, 0] / 2e-6
    np.testing.assert_allclose(alpha.samples(0.2), 0.2 * change, atol=1e-6)
    np.testing.assert_allclose(beta.samples(0.2), -0.8 * change, atol=1e-6)


def test_reweighting_weighs_by_the_new_chi2(toy_fit):
    table = partons.table(np.eye(2), [0.033, 0.37], "dbar", name="new")
    before = toy_fit.predict(table)
    data = partons.data_set(table, before.value + before.std, 2 * before.std)
    after = toy_fit.reweight(data)
    weights = np.exp(-np.sum(((before.samples - data.y) / (2 * before.std)) ** 2, axis=1) / 2)
    np.testing.assert_allclose(after.predict(table).value, weights @ before.samples / weights.sum())
    assert 20 < after.effective_samples < 40 and "new" in after.chi2_by_set
    with pytest.raises(na.InputError, match="count it twice"):
        after.reweight(data)


def test_a_saved_fit_keeps_its_scale(toy_fit, tmp_path):
    toy_fit.save(tmp_path / "toy.fit")
    again = partons.load(tmp_path / "toy.fit")
    np.testing.assert_array_equal(again["sbar"].samples(X), toy_fit[-3].samples(X))
    assert partons.chi2(toy_fit.setting.sets, again) == pytest.approx(toy_fit.chi2_by_set)
    assert "sum rule" in repr(again)
    with pytest.raises(na.InputError, match=r"the fit is at 1\.65 GeV, not 2 GeV"):
        again.predict(partons.table(np.eye(4), X, "g", scale=2))


def test_the_written_set_has_our_values(toy_fit, tmp_path):
    toy_fit.write_lhapdf(tmp_path / "toy")
    written = partons.read_lhapdf(tmp_path / "toy")
    for name in ("g", "ubar", "T8"):
        np.testing.assert_allclose(written.xf(name, X, 1.65), toy_fit.xf(name, X), atol=2e-5)
        last = toy_fit[name].samples(X)[-1]
        np.testing.assert_allclose(written.xf(name, X, 1.65, member=40), last, atol=2e-5)
    path = tmp_path / "toy" / "toy_0000.dat"
    path.write_text(path.read_text()[:-900])
    with pytest.raises(na.InputError, match="cut short"):
        partons.read_lhapdf(tmp_path / "toy")
    (tmp_path / "toy" / "toy.info").write_text("SetDesc: somebody's own")
    with pytest.raises(na.InputError, match="a set that noansatz did not write"):
        toy_fit.write_lhapdf(tmp_path / "toy")


def test_a_smaller_set_leaves_no_old_members(toy, toy_fit, tmp_path):
    toy_fit.write_lhapdf(tmp_path / "toy")
    partons.fit(toy.toy_data()[0], method=FEW, t0=0).write_lhapdf(tmp_path / "toy")
    assert len(list((tmp_path / "toy").glob("*.dat"))) == 9


def test_lhapdf_itself_reads_the_written_set(toy_fit, tmp_path):
    if not (python := os.environ.get("NOANSATZ_LHAPDF_PYTHON")):
        pytest.skip("set NOANSATZ_LHAPDF_PYTHON to a Python that has LHAPDF")
    toy_fit.write_lhapdf(tmp_path / "toy")
    program = (
        f"import lhapdf; lhapdf.setVerbosity(0); lhapdf.pathsPrepend({str(tmp_path)!r}); "
        "members = lhapdf.mkPDFs('toy'); print(members[0].alphasQ(1.65), "
        f"*(m.xfxQ(p, x, 1.65) for m in members for p in (21, -2) for x in {X.tolist()}))"
    )
    coupling, *values = map(float, subprocess.check_output([python, "-c", program]).split())
    ours = np.hstack([toy_fit[name].samples(X) for name in ("g", "ubar")])
    np.testing.assert_allclose(np.reshape(values, (41, -1)), [ours.mean(axis=0), *ours], 1e-4, 1e-5)
    assert coupling == pytest.approx(0.3307, abs=0.005)  # NNPDF4.0's own


def test_figures_show_the_fit_over_the_reference(toy_fit, truth):
    mean, reference = toy_fit.plot(ratio=True).axes[0].lines
    x = mean.get_xdata()
    np.testing.assert_allclose(mean.get_ydata(), toy_fit.xf("g", x) / truth.xf("g", x, 1.65))
    assert (reference.get_ydata() == 1).all()
    assert len(toy_fit.plot_data().axes) == 2 * len(toy_fit.setting.sets)


def test_a_closure_test_takes_a_set_of_partons(toy_fit, truth):
    found = toy_fit.closure(truth, FEW, trials=2)
    np.testing.assert_allclose(found["V"].truth[0], truth.xf("V", found["V"].x, 1.65), rtol=1e-3)
    assert found["predictions"].bias_to_variance.value < 2


def test_a_saved_fit_has_the_same_closure_test(toy_fit, truth, tmp_path):
    toy_fit.save(tmp_path / "toy.fit")
    fits = toy_fit, partons.load(tmp_path / "toy.fit")
    first, second = (fit.closure(truth, FEW, trials=1, workers=1) for fit in fits)
    np.testing.assert_allclose(second.chi2, first.chi2)


def test_a_fit_feels_the_sides_of_asymmetric_errors():
    """Two measurements, 1 and 2. Between them count the first's 0.1 and the second's 0.3."""
    table = partons.table(np.ones((2, 1)), [0.1], "g")
    data = partons.data_set(table, [1, 2], na.Asymmetric([0.1, 0.1], [0.3, 0.3]))
    fit = partons.fit(data, method=partons.replicas(count=32, validation=0, epochs=60))
    assert fit.xf("g", 0.1) == pytest.approx(1.1, abs=0.15)
    assert "Asymmetric errors" in repr(fit)


@pytest.mark.slow
def test_the_posterior_finds_the_truth(toy, truth, tmp_path):
    method, sets = na.Posterior(samples=400, chains=4, patience=0.003), toy.toy_data()
    fit = partons.fit(sets, method=method, positive=sets[0].tables, t0=truth, checkpoint=tmp_path)
    pulls = [(fit.predict(s).value - s.predict(truth)) / fit.predict(s).std for s in sets]
    assert 0.5 < np.sqrt(np.mean(np.concatenate(pulls) ** 2)) < 1.5
    assert fit.chi2_by_set["total"] < partons.chi2(sets, truth)["total"]
    assert fit.verdict.figures["largest_sum_rule_miss"] <= 1e-4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "gaussian"}, "replicas or the posterior"),
        ({"positive": ["up"]}, "unknown parton 'up'"),
        ({"positive": partons.table(np.eye(4), X, "g", scale=1)}, "tables of one theory"),
        ({"t0": -1}, "t0"),
        ({"reference": "NNPDF40"}, "read_lhapdf"),
    ],
)
def test_bad_options_are_named(toy, options, message):
    with pytest.raises(na.InputError, match=message):
        partons.fit(toy.toy_data(), **options)


CARD = """
method = { count = 8, scaling = "prefactor" }
[partons]
folder = "${NO_SUCH_VARIABLE:-.}"
positive = ["g"]
t0 = 1
[[partons.data]]
arrays = "gluon.npz"
[[partons.data]]
table = "t3.npy"
grid = [0.01, 0.05, 0.2, 0.5]
channels = ["T3"]
values = [0.04, 0.12, 0.31, 0.21]
error = [0.01, 0.01, 0.01, 0.01]
normalisation = 0.02
"""


@pytest.fixture
def card(tmp_path, truth):
    arrays = {"D": truth.xf("g", X, 1.65), "covmat": 0.01 * np.eye(4), "luminosity": [2]}
    np.savez(tmp_path / "gluon.npz", fktable=np.eye(4)[:, None], xgrid=X, **arrays)
    np.save(tmp_path / "t3.npy", np.eye(4))
    (tmp_path / "card.toml").write_text(CARD)
    return tmp_path / "card.toml"


def test_a_card_is_fitted_and_written(card, capsys):
    out = card.parent / "out"
    assert main(["run", str(card), "--out", str(out), "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    assert printed["points"] == 8 and all(map(os.path.exists, printed["files"]))
    assert "t3 against theory" in (out / "report.html").read_text()
    assert main(["partons", "lhapdf", str(out / "result.fit"), str(out / "again")]) == 0
    for source in ("result.fit", "noansatz_fit", "again", "."):
        capsys.readouterr()
        assert main(["partons", "chi2", str(card), str(out / source), "--json"]) == 0
        found = json.loads(capsys.readouterr().out)["total"]
        assert found == pytest.approx(printed["figures"]["chi2_per_point"], abs=1e-3)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("positive", "positiv", "partons.positiv: unknown key 'positiv'. Did you mean"),
        (":-.", "", "the environment variable NO_SUCH_VARIABLE is not set"),
        ("0.12, ", "", "partons.data[2]: data set 't3'"),
        ('channels = ["T3"]', "", "needs the key 'channels'"),
        ('"gluon.npz"', '"gluon.npz"\nvariant = "a"', "'variant' does not go with 'arrays'"),
        ('"prefactor"', '"factor"', "method: unknown scaling 'factor'"),
    ],
)
def test_faults_of_a_card_are_named(card, capsys, old, new, message):
    card.write_text(CARD.replace(old, new))
    assert main(["run", str(card), "--check"]) == 2
    assert message in capsys.readouterr().err


def test_the_commands_start_without_numba_or_matplotlib():
    program = "import sys, noansatz.partons; print({'numba', 'matplotlib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "set()\n"


def test_a_fit_resumes_from_its_checkpoint(toy, tmp_path):
    first, again = (
        partons.fit(toy.toy_data()[0], method=FEW, positive="g", t0=1, checkpoint=tmp_path)
        for _ in range(2)
    )
    assert {path.name for path in tmp_path.iterdir()} == {"t0-1", "fit"}
    np.testing.assert_array_equal(first["g"].samples(X), again["g"].samples(X))


def test_the_posterior_keeps_the_samples_within_the_bounds(toy_fit):
    """Replicas that know of no bound stand in for the sampler, which takes a minute."""
    sampler = SimpleNamespace(solve=lambda *_: toy_fit.solution)
    problem, values = toy_fit.solution.problem, toy_fit["d"].samples(0.3)

    def bounded(least):
        constraints = (*problem.constraints, AtLeast(partons.curve("d")([0.3]), least))
        return PhysicalPosterior(sampler).solve(replace(problem, constraints=constraints), 0, None)

    middle = np.quantile(values, 0.2)
    kept = bounded(middle).distribution.estimate(partons.curve("d")(0.3)).samples
    np.testing.assert_allclose(kept, values[values >= middle])
    with pytest.raises(na.InputError, match="only 0 of the posterior's 40 samples meet"):
        bounded(10)
