"""Cross sections against traces of explicit Dirac matrices, and against known limits."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.constants import fine_structure, value
from scipy.integrate import quad

import noansatz as na
from noansatz import nucleon
from noansatz.nucleon.constants import LEPTON_MASSES, MASSES, NUCLEON_MASS
from noansatz.nucleon.rosenbluth import Rosenbluth

FERMI, V_UD = value("Fermi coupling constant"), 0.97373
GEV_TO_1E_38_CM2 = 0.3893793721e11
METRIC = np.diag([1.0, -1, -1, -1])
PAULI = np.array([[[0, 1], [1, 0]], [[0, -1j], [1j, 0]], [[1, 0], [0, -1]]])
GAMMA = np.array(
    [np.kron(PAULI[2], np.eye(2)), *(np.kron([[0, 1], [-1, 0]], one) for one in PAULI)]
)
GAMMA_5 = 1j * GAMMA[0] @ GAMMA[1] @ GAMMA[2] @ GAMMA[3]
ONE = np.eye(4)
EXACT = nucleon.Weak(g_A=-1.27, M_A=1.05, delta_s=-0.1, mu_s=0.2, rho_s=0.5, sin2_theta_W=0.23)


@pytest.fixture(scope="module")
def kelly():
    return nucleon.form_factors("kelly", weak=EXACT)


def slash(p):
    return np.einsum("m,mij->ij", METRIC @ p, GAMMA)


def tensor(left, vertex, right):
    """Tr[left Γ^μ right Γ̄^ν]."""
    adjoint = GAMMA[0] @ vertex.conj().swapaxes(1, 2) @ GAMMA[0]
    return np.einsum("ab,mbc,cd,nda->mn", left, vertex, right, adjoint)


def contracted(energy, q2, mass, lepton_mass, lepton_vertex, f1, f2, ga=0, gp=0, anti=False):
    """dσ/dQ² for unit couplings and one state of the lepton, with the current of Eq. 3."""
    final = energy - q2 / (2 * mass)
    momentum = np.sqrt(final**2 - lepton_mass**2)
    along = final - (q2 + lepton_mass**2) / (2 * energy)
    k, p = np.array([energy, 0, 0, energy]), np.array([mass, 0, 0, 0])
    scattered = np.array([final, np.sqrt(momentum**2 - along**2), 0, along])
    q = k - scattered
    sigma_q = 0.5j * (GAMMA @ slash(q) - slash(q) @ GAMMA)
    vertex = f1 * GAMMA + 1j * f2 * sigma_q / (2 * mass)
    vertex = vertex + (ga * GAMMA + gp * q[:, None, None] * ONE / (2 * mass)) @ GAMMA_5
    hadron = tensor(slash(p + q) + mass * ONE, vertex, slash(p) + mass * ONE) / 2
    if anti:
        lepton = tensor(slash(k), lepton_vertex, slash(scattered) - lepton_mass * ONE)
    else:
        lepton = tensor(slash(scattered) + lepton_mass * ONE, lepton_vertex, slash(k))
    return np.sum(METRIC @ lepton @ METRIC * hadron).real / (64 * np.pi * (mass * energy) ** 2)


def weak(energy, q2, mass, lepton_mass, factors, anti):
    found = contracted(energy, q2, mass, lepton_mass, GAMMA @ (ONE - GAMMA_5), *factors, anti=anti)
    return FERMI**2 / 2 * GEV_TO_1E_38_CM2 * found


@pytest.mark.parametrize("anti", [False, True])
@pytest.mark.parametrize(
    ("lepton", "energy", "q2"),
    [
        ("electron", 1, 0.3),
        ("muon", 0.3, 0.02),
        ("muon", 2, 2.5),
        ("tau", 6, 1.0),
        ("tau", 20, 0.1),
    ],
)
def test_the_charged_current(kelly, lepton, energy, q2, anti):
    factors = [kelly[name](q2) for name in ("F1V", "F2V", "GA", "GP")]
    expected = V_UD**2 * weak(energy, q2, NUCLEON_MASS, LEPTON_MASSES[lepton], factors, anti)
    found = kelly.charged_current(energy, q2, lepton=lepton, antineutrino=anti)
    assert found.value == pytest.approx(expected, rel=1e-8)


@pytest.mark.parametrize("anti", [False, True])
@pytest.mark.parametrize("target", MASSES)
def test_the_neutral_current_from_the_quarks(kelly, target, anti):
    energy, q2 = 1.3, 0.6
    t, dipole = q2 / 4 / NUCLEON_MASS**2, (1 + q2 / 0.71) ** -2
    electric, magnetic = 0.5 * t * dipole, 0.2 * dipole
    strange = np.array([electric + t * magnetic, magnetic - electric]) / (1 + t)
    p, n = (np.array([kelly[f"F1{k}"](q2), kelly[f"F2{k}"](q2)]) for k in "pn")
    axial = -1.27 * (1 + q2 / 1.05**2) ** -2, 0.1 * (1 + q2 / 1.05**2) ** -2
    up, down, isospin = 2 * p + n + strange, p + 2 * n + strange, 1
    if target == "neutron":
        up, down, isospin = down, up, -1
    vector = (1 / 2 - 4 / 3 * 0.23) * up + (-1 / 2 + 2 / 3 * 0.23) * (down + strange)
    factors = *vector, (isospin * axial[0] - axial[1]) / 2
    found = kelly.neutral_current(energy, q2, target=target, antineutrino=anti)
    assert found.value == pytest.approx(
        weak(energy, q2, MASSES[target], 0, factors, anti), rel=1e-8
    )


@pytest.mark.parametrize("target", MASSES)
@pytest.mark.parametrize("theta", [8, 70, 170])
def test_rosenbluth(kelly, target, theta):
    energy, mass, cosine = 2.0, MASSES[target], np.cos(np.radians(theta))
    final = energy / (1 + energy / mass * (1 - cosine))
    q2 = 2 * energy * final * (1 - cosine)
    factors = (kelly[f"F{k}{target[0]}"](q2) for k in (1, 2))
    by_q2 = (
        (4 * np.pi * fine_structure / q2) ** 2
        / 2
        * contracted(energy, q2, mass, 0, GAMMA, *factors)
    )
    expected = by_q2 * final**2 / np.pi * 0.3893793721e6
    assert kelly.rosenbluth(energy, theta, target).value == pytest.approx(expected, rel=1e-8)


def test_known_limits(kelly):
    unit = (FERMI * V_UD) ** 2 * GEV_TO_1E_38_CM2 / np.pi
    for anti in (False, True):
        options = {"lepton": "electron", "antineutrino": anti}
        forward = kelly.charged_current(5, 1e-7, **options).value
        assert forward == pytest.approx(unit / 2 * (1 + 1.27**2), rel=1e-4)
    # At rest, a neutron's weak charge is −½, and its axial one (−g_A + Δs)/2.
    slow = kelly.neutral_current(1e-6, target="neutron").value
    assert slow == pytest.approx(unit / V_UD**2 * 1e-12 * (1 + 3 * 1.17**2) / 4, rel=1e-4, abs=0)
    fast = [kelly.charged_current(1e5, antineutrino=anti).value for anti in (False, True)]
    assert fast[0] == pytest.approx(fast[1], rel=1e-4)
    rutherford = (fine_structure / (2 * 0.001 * np.sin(np.radians(0.5)) ** 2)) ** 2 * 0.3893793721e6
    assert kelly.rosenbluth(0.001, 1).value == pytest.approx(rutherford, rel=1e-3)


def test_nothing_happens_outside_the_kinematic_limits(kelly):
    threshold = LEPTON_MASSES["muon"] * (1 + LEPTON_MASSES["muon"] / 2 / NUCLEON_MASS)
    below, above = kelly.charged_current(threshold * np.array([0.999, 1.001])).value
    assert below == 0 < above
    assert not kelly.charged_current(1.0, [0, 1.3, 100]).value.any()
    assert kelly.charged_current(3.0, lepton="tau").value == 0


@pytest.mark.parametrize(("lepton", "energy"), [("muon", 0.2), ("muon", 3), ("tau", 100)])
def test_the_total_is_the_integral(kelly, lepton, energy):
    mass, small = NUCLEON_MASS, LEPTON_MASSES[lepton]
    s = mass**2 + 2 * mass * energy
    final = (s + small**2 - mass**2) / (2 * s**0.5)
    ends = (
        2 * mass * energy / s**0.5 * (final + np.sqrt(final**2 - small**2) * np.r_[-1, 1])
        - small**2
    )

    def integrand(log_q2):
        return np.exp(log_q2) * kelly.charged_current(energy, np.exp(log_q2), lepton=lepton).value

    expected = quad(integrand, *np.log(ends), epsrel=1e-6)[0]
    assert kelly.charged_current(energy, lepton=lepton).value == pytest.approx(expected, rel=1e-6)


def test_the_error_splits_into_its_vector_and_axial_parts(ff):
    both = ff.charged_current([[0.5], [2.0]], [0.05, 0.3])
    assert both.std.shape == both.axial_error.shape == (2, 2)
    assert_allclose(np.hypot(both.vector_error, both.axial_error), both.std, rtol=0.05)
    fixed = nucleon.form_factors(weak=nucleon.Weak(g_A=-1.2753, M_A=1.014))
    assert_allclose(fixed.charged_current([[0.5], [2.0]], [0.05, 0.3]).std, both.vector_error, 2e-3)

    def total(mass):
        return nucleon.form_factors("kelly", weak=nucleon.Weak(-1.27, mass)).charged_current(1.0)

    slope = (total(1.02).value - total(0.98).value) / 2
    assert total((1.0, 0.02)).axial_error == pytest.approx(slope, rel=0.01)
    assert total((1.0, 0.02)).vector_error < 1e-12


def test_rosenbluth_keeps_the_samples_of_both_form_factors_together(ff):
    found, scattering = ff.rosenbluth(1.0, 45), Rosenbluth(1.0, 45)
    electric, magnetic = ff.GEp.samples(scattering.q2), ff.GMp.samples(scattering.q2)
    assert_allclose(found.samples, scattering.cross_section(electric, magnetic))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda ff: ff.charged_current(-1), "above zero"),
        (lambda ff: ff.charged_current(1, -0.1), "at least zero"),
        (lambda ff: ff.charged_current([1, 2], [1, 2, 3]), "shape"),
        (lambda ff: ff.charged_current(1, lepton="mu"), "Did you mean 'muon'"),
        (lambda ff: ff.neutral_current(1, target="carbon"), "unknown target"),
        (lambda ff: ff.rosenbluth(1, 0), "angle"),
    ],
)
def test_bad_kinematics_are_refused(kelly, call, message):
    with pytest.raises(na.InputError, match=message):
        call(kelly)
