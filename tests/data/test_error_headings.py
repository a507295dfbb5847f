"""What the heading of a column of errors says about their size."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import noansatz as na


def table(header, *errors):
    rows = (",".join(map(str, (x, y, *errors))) for x, y in [(1, 80), (2, 80), (3, 80)])
    return "\n".join([header, *rows])


@pytest.mark.parametrize(
    ("header", "cell"),
    [
        ("z,gas_frac,gas_frac_err", 0.5),
        ("T,Relative permittivity,Relative permittivity error", 0.5),
        ("t,v_rel,dv_rel", 0.5),
        ("t,v_rel,sigma_v_rel", 0.5),
        ("z,luminosity,luminosity_err", 0.5),
        ("t,pos,pos_err", 0.5),
        ("t,v_rel,v_rel_rel_err", 0.5 / 80),
        ("x,y,error (68%)", 0.5),
        ("x,y,err_68.3% CL", 0.5),
        ("x,y,error (95% CL)", 0.5 * 1.959964),
        ("x,y,error (2σ)", 1.0),
        ("f [GHz],S [Jy],S_err [mJy]", 500),
        ("E,xs (pb/GeV),stat (fb/GeV)", 500),
        ("E,m2 [GeV^2],error [MeV^2]", 5e5),
        ("t,v [km s^-1],error [m s^-1]", 500),
        ("x,y,error (×10⁻³)", 500),
        ("t,T [°C],error [mK]", 500),
        ("t,f [Hz],error [ppm]", 0.5 / 80e-6),
        ("x,y,error", "±0.5"),
        ("T,a [Å],error [mÅ]", 500),
        ("t,angle [deg],error [arcsec]", 1800),
        ("I,B [T],error [G]", 5000),
        ("x,F [1e-17 erg/s],error [1e-19 erg/s]", 50),
        ("x,t [h],error [min]", 30),
        ("t,T [deg C],error [K]", 0.5),
        ("x,y,error^2", 0.25),
        ("x,y,error²", 0.25),
        ("x,F2,F2_err**2", 0.25),
        ("x,y,error variance", 0.25),
        ("x,m^2,dm^2", 0.5),
        ("x,σ²,error of σ²", 0.5),
        ("x,variance,variance_err", 0.5),
    ],
)
def test_each_heading_gives_one_standard_deviation_in_the_units_of_y(saved, header, cell):
    data = na.read(saved(table(header, cell)))
    assert_allclose(data.error, 0.5, rtol=1e-6)
    assert not data.normalisations


def test_a_conversion_is_noted(saved):
    notes = na.read(saved(table("f,S [Jy],S_err [mJy]", 500))).notes
    assert "S_err [mJy] is multiplied by 0.001, for the units of S [Jy]." in notes


def test_unknown_units_that_differ_are_noted(saved):
    notes = na.read(saved(table("t,p [psi],error [torr]", 1))).notes
    assert "error [torr] is NOT converted to the units of p [psi]: check them." in notes
    assert len(na.read(saved(table("t,p [psi],error [psi]", 1))).notes) == 1


def test_variances(saved, refusal):
    assert_allclose(na.read(saved(table("x,y,variance", 4)), error="variance").error, 2)
    assert_allclose(na.read(saved(table("x,y,stat^2,sys^2", 9, 16))).covariance[0], [25, 8, 8])
    assert "cannot be negative" in refusal(saved(table("x,y,error^2", -4)))


def test_the_units_of_ecsv(saved, refusal):
    header = (
        "# %ECSV 1.0\n# ---\n# datatype:\n# - {name: t, datatype: int64}\n"
        "# - {name: S, unit: Jy, datatype: float64}\n# - name: S_err\n#   unit: mJy\n"
    )
    text = header + table("t,S,S_err", 500).replace(",", " ")
    data = na.read(saved(text, "a.ecsv"))
    assert_allclose(data.error, 0.5)
    assert data.y_label == "S [Jy]"
    assert "as ECSV" in refusal(saved(text.replace("datatype:\n", "columns:\n"), "a.ecsv"))


def test_units_say_whose_error_it_is(saved):
    header = "Temperature (K),Resistance (Ohm),T error (mK),R error (Ohm)"
    data = na.read(saved(table(header, 300, 0.5)))
    assert_allclose([data.x_error[0], data.error[0]], [0.3, 0.5])


def test_both_sides_in_one_cell(saved):
    assert_allclose(na.read(saved(table("x,y,error", "+0.7/-0.5"))).sides[:, 0], [0.7, 0.5])
    assert_allclose(na.read(saved(table("x,y,stat,sys", 0.8, "+0.5 -0.7"))).error, 1)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (table("x,y,stat,sys", 0.1, "<0.01"), "sys is '<0.01', not a number"),
        (table("x,E [eV],error [K]", 0.1), "error [K] is not in the units of E [eV]"),
        ("x,y\n1,1.1 ± 0.2 × 10^-1\n2,1.2 ± 0.2 × 10^-2\n", "for both numbers or for the error"),
    ],
)
def test_what_cannot_be_read_is_not_passed_over(saved, refusal, text, message):
    assert message in refusal(saved(text))


def test_a_long_table_keeps_a_column_with_signs(saved):
    rows = "".join(f"{x},80.5,0.8,±0.6\n" for x in range(40_000))
    assert_allclose(na.read(saved("x,y,stat,sys\n" + rows)).error, 1)


def test_sets_in_different_units_are_not_fitted_as_one_curve():
    x = np.arange(1.0, 6)
    sets = [na.Data(x, x, 0.1, x_label=label) for label in ("E [GeV]", "E [MeV]")]
    with pytest.raises(na.InputError, match="different units"):
        na.fit(sets)
