"""The published formulas, against figures that were computed elsewhere."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import noansatz as na
from noansatz import nucleon
from noansatz.nucleon.constants import MU_N, MU_P, NEUTRON_MASS, PROTON_MASS
from noansatz.nucleon.datasets import dataset
from noansatz.nucleon.paper.published import appendix_curve

Q2 = np.array([0.0, 0.05, 0.4, 1.0, 6.0])
DIPOLE = 1 / (1 + Q2 / 0.71) ** 2


@pytest.mark.parametrize(
    ("name", "sections", "ratios"),
    [("graczyk", 0.78, 3.77), ("kelly", 0.84, 4.14), ("amt", 0.76, 2.67)],
)
def test_chi2_per_point_of_the_proton(name, sections, ratios):
    source, data = nucleon.form_factors(name), nucleon.proton_data(two_photon_error=0)
    for quantity, points, expected in (("ep", 562, sections), ("ratio_p", 69, ratios)):
        chi2 = source.chi2([one for one in data if one.quantity == quantity])
        assert chi2 / points == pytest.approx(expected, abs=0.005)


def test_appendix_a_of_the_neutron():
    source = nucleon.form_factors("graczyk")
    for quantity, table, expected in (
        ("GEn", "gen_2009", 0.64),
        ("GMn_over_dipole", "gmn_2009", 0.7),
    ):
        data = dataset(table)
        chi2 = source.chi2(nucleon.Measurement(quantity, data))
        assert chi2 / len(data) == pytest.approx(expected, abs=0.005)
        assert_allclose(source[quantity](Q2), appendix_curve(table, Q2), atol=1e-12)


def test_the_dipole_and_galster():
    dipole, t = nucleon.form_factors("dipole"), Q2 / 4 / NEUTRON_MASS**2
    found = [dipole[name](Q2) for name in ("GEp", "GMp", "GEn", "GMn")]
    assert_allclose(found, np.outer([1, MU_P, 0, MU_N], DIPOLE))
    assert dipole.radius("GEp").value == pytest.approx(0.811, abs=5e-4)
    assert not dipole.GMp.std(Q2).any()
    galster = nucleon.form_factors("Galster").GEn(Q2)
    assert_allclose(galster, 1.91304 * t / (1 + 5.6 * t) * DIPOLE, rtol=1e-5)


def test_the_radii_that_kelly_prints():
    kelly = nucleon.form_factors("kelly")
    radii = [kelly.radius(name).value for name in ("GEp", "GMp", "GMn")]
    assert_allclose(radii, [0.863, 0.848, 0.907], atol=0.002)
    assert kelly.mean_square_radius("GEn").value == pytest.approx(-0.112, abs=0.001)


def test_bbba05_by_hand_at_tau_one():
    source, proton, neutron = (
        nucleon.form_factors("bbba05"),
        *4 * np.r_[PROTON_MASS, NEUTRON_MASS] ** 2,
    )
    assert source.GEp(proton) == pytest.approx(0.9422 / 58.7)
    assert source.GMp(proton) == pytest.approx(MU_P * 1.15 / 39.24)
    assert source.GEn(neutron) == pytest.approx(2.55 / 340.14)
    assert source.GMn(neutron) == pytest.approx(MU_N * 2.81 / 104.5)


def test_bbba07_passes_through_its_nodes():
    source, kelly = nucleon.form_factors("bbba07"), nucleon.form_factors("kelly")
    t = 1 / ((2 / (np.arange(1, 6) / 6) - 1) ** 2 - 1)
    p, n = 4 * PROTON_MASS**2 * t, 4 * NEUTRON_MASS**2 * t
    assert_allclose(source.GEp(p) / kelly.GEp(p), [0.9927, 0.9898, 0.9975, 0.9812, 0.934])
    rational = MU_P * (1 + 0.1717 * t) / (1 + 11.26 * t + 19.32 * t**2 + 8.33 * t**3)
    assert_allclose(source.GMp(p) / rational, [1.0011, 0.9992, 0.9974, 1.001, 1.0003])
    electric = source.GEn(n) / source.GEp(n) * (1 + 3.3 * t) / (1.7 * t)
    assert_allclose(electric, [1.1011, 1.1392, 1.0203, 1.1093, 1.5429])
    magnetic = source.GMn(n) / source.GMp(n) * MU_P / MU_N
    assert_allclose(magnetic, [0.9958, 0.9877, 1.0193, 1.035, 0.9164])


@pytest.mark.parametrize("particle", ["proton", "neutron"])
def test_ye_matches_the_look_up_tables(particle, outside_data):
    table = np.loadtxt(outside_data / "tables" / "nucleon" / f"{particle}_lookup.dat")[::9].T
    source, q2 = nucleon.form_factors("ye"), table[0]
    for kind, value, error in (("GE", *table[[1, 3]]), ("GM", *table[[4, 6]])):
        curve = source[f"{kind}{particle[0]}_over_dipole"]
        assert_allclose(curve(q2[q2 < 100]), value[q2 < 100], rtol=2e-4, atol=1e-4)
        assert_allclose(curve.std(q2[q2 > 1e-3]), error[q2 > 1e-3], rtol=1e-3)
        assert_allclose(curve.std(q2), error, rtol=0.03)


def test_what_a_formula_lacks_is_said():
    with pytest.raises(na.InputError, match="'amt' has no GEn and GMn"):
        nucleon.form_factors("amt").charged_current(1.0)
    with pytest.raises(na.InputError, match="has no radius"):
        nucleon.form_factors("bbba07").radius("GEp")
