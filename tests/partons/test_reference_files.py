"""NNPDF4.0 on NNPDF's own files, against figures that were computed independently."""

import json

import numpy as np
import pytest

import noansatz as na
from noansatz import partons
from noansatz.cli.cards.partons import read_parton_card
from noansatz.cli.main import main


def commondata(real, folder, observable=None, variant="legacy", tables="fk/theory401", **options):
    return partons.read_commondata(
        real / "dis" / folder, observable, variant=variant, tables=real / tables, **options
    )


def to_digits(found, expected):
    return f"{found:.{len(expected) - 2}f}" == expected


def test_the_interpolation_is_that_of_lhapdf(nnpdf):
    assert nnpdf.xf("g", 0.1, 1.65) == pytest.approx(1.4069762784898772, rel=1e-13)
    assert nnpdf.xf(2, 0.1, 10) == pytest.approx(0.6349273262144958, rel=1e-13)
    assert nnpdf.xf("g", 0.1, 1.65, member=1) != nnpdf.xf("g", 0.1, 1.65)
    with pytest.raises(na.InputError, match="Q = 1 is outside the set"):
        nnpdf.xf("g", 0.1, 1)


def test_the_rotation_to_the_evolution_basis(real, nnpdf):
    x, rows = (np.load(real / "fk/bcdms_t3" / name) for name in ("fk_grid.npy", "NNPDF40.npy"))
    found = [nnpdf.xf(name, x, 1.65) for name in partons.EVOLUTION]
    np.testing.assert_allclose(found, rows.reshape(9, -1), atol=1e-12)


def test_the_chi2_of_the_example(dis_card, nnpdf, capsys):
    assert main(["partons", "chi2", dis_card, "--json"]) == 0
    found = json.loads(capsys.readouterr().out)
    expected = ["0.9947", "1.5686", "0.9128", "0.7404", "0.677704", "1.034"]
    assert all(map(to_digits, found.values(), expected, strict=True))
    card = read_parton_card(dis_card)
    assert list(map(len, card.sets)) == [121, 204, 33, 34, 248]
    assert to_digits(partons.chi2(card.sets[:4], nnpdf)["total"], "1.2588")
    assert to_digits(partons.chi2(card.sets[:4], nnpdf, t0=True)["total"], "1.2324")
    positive = card.options["positive"][0].predict(nnpdf)
    assert to_digits(positive[0], "1.126724") and to_digits(positive.min(), "0.00129712")


@pytest.mark.parametrize(
    ("folder", "expected"), [("NMC_NC_NOTFIXED", "0.8733"), ("SLAC_NC_NOTFIXED_D", "0.6100")]
)
def test_the_variant_with_deuteron_errors(real, nnpdf, folder, expected):
    data = commondata(real, folder, variant="legacy_dw")
    assert to_digits(partons.chi2(data, nnpdf)["total"], expected)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        *(("HERACOMBNCEP920", "5.6110"), ("HERACOMBCCEM", "1.2686")),
        *(("HERACOMB_SIGMARED_B", "1.4807"), ("SLACP", "1.0840")),
    ],
)
def test_plain_arrays(real, nnpdf, name, expected):
    data = partons.read_arrays(real / "fk/como2023" / f"{name}.npz")
    assert to_digits(partons.chi2(data, nnpdf)["total"], expected)


def test_another_order_of_channels_and_many_systematics(real, nnpdf):
    table = "fk/grids/208-fk-HERA_CC_318GEV_EM_SIGMARED.pineappl.lz4"
    data = commondata(real, "HERA_CC_318GEV", "EM-SIGMARED", None, table)
    assert to_digits(partons.chi2(data, nnpdf)["total"], "1.3383")
    published = np.load(real / "fk/como2023/HERACOMBCCEM.npz")["covmat"]
    np.testing.assert_allclose(partons.covariance(data), published, rtol=1e-9, atol=1e-15)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (
            {"variant": None},
            "no uncertainties without a variant; choose one: 'legacy', 'legacy_dw'",
        ),
        ({"variant": "legacy_wd"}, "unknown uncertainty variant 'legacy_wd'. Did you mean"),
        ({"tables": "fk/theory401/NMC_NC_EM_P_F2.pineappl.lz4"}, "260 rows, for 211 points"),
        ({"tables": "fk/grids"}, "needs the table SLAC_NC_EM_D_F2.pineappl.lz4"),
        (
            {"tables": "fk/grids/200-HERA_NC_225GEV_EP_SIGMARED.pineappl.lz4"},
            "is a grid, not an FK",
        ),
        ({"tables": "README.md"}, "neither a PineAPPL file nor"),
        ({"cuts": {"Q2": 1e3}}, "no point is left"),
        ({"cuts": {"Q": 2}}, "Did you mean 'Q2'"),
    ],
)
def test_what_does_not_go_together_is_named(real, options, message, capfd):
    with pytest.raises(na.InputError, match=message):
        commondata(real, "SLAC_NC_NOTFIXED_D", **options)
    assert not capfd.readouterr().err


def test_a_table_of_as_many_rows_at_other_scales_is_refused(real):
    table = partons.read_table(real / "fk/theory401/NMC_NC_EM_P_F2.pineappl.lz4")
    with pytest.raises(na.InputError, match=r"row 1 is at Q² = 0\.16 GeV² in the table"):
        partons.read_commondata(
            real / "dis/SLAC_NC_NOTFIXED_D", variant="legacy", tables=table.rows(np.arange(211))
        )


def test_a_damaged_table_is_named(real, tmp_path):
    whole = (real / "fk/theory401/NNPDF_POS_F2U_40.pineappl.lz4").read_bytes()
    (tmp_path / "cut.pineappl.lz4").write_bytes(whole[:9000])
    with pytest.raises(na.InputError, match="damaged or cut short"):
        partons.read_table(tmp_path / "cut.pineappl.lz4")


def test_the_example_beats_nnpdf_on_its_data(dis_card):
    card = read_parton_card(dis_card)
    fit = partons.fit(card.sets, **card.options | {"method": partons.replicas(count=16)})
    assert fit.chi2_by_set["total"] <= 1.03
    assert fit.verdict.figures["largest_sum_rule_miss"] < 1e-6
    assert all(fit.predict(table).samples.min() >= 0 for table in fit.setting.positive)
    assert any("hardly depend on V, V3, V8." in note for note in fit.verdict.notes)


@pytest.mark.slow
def test_the_bands_are_right_in_the_space_of_the_data(dis_card, nnpdf):
    card = read_parton_card(dis_card)
    fit = partons.fit(card.sets, **card.options | {"method": partons.replicas(count=40)})
    found = fit.closure(nnpdf, trials=50)["predictions"]
    assert 0.64 <= np.mean(abs(found.pulls) < 1) <= 0.74
    assert found.bias_to_variance.value == pytest.approx(1, abs=0.15)
