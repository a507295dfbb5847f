"""Other people's files, read in place."""

import json
from collections import Counter

import numpy as np
import pytest
import yaml
from numpy.testing import assert_allclose

from noansatz.data.readers.read import read

SIDES = {"x": 1, "y": 2, "error_plus": 5, "error_minus": 6}


@pytest.mark.parametrize(
    ("name", "options", "points", "first", "error"),
    [
        ("nucleon/GMn_Kubon.dat", {}, 4, 0.99, 0.013),
        ("nucleon/GEn_Geis.dat", {"error": [3, 4]}, 4, 0.03371, np.hypot(0.00481, 0.00207)),
        ("nucleon/GEp_Andivahis.dat", SIDES, 8, 0.956, 0.0545),
        ("nucleon/GEp_Simon.dat", {"x": 1, "y": 3, "error": "4%"}, 18, 1.001, 0.0022022),
        ("nucleon/GEp_Janssens.dat", {"y": "GMp"}, 23, 0.623, 0.018),
        ("nucleon/GEp_Janssens.dat", {"y": "GEp", "rows": "1-20"}, 20, 0.689, 0.019),
        ("nucleon/hlfhs_0067.dat", {}, 6, 0.9481, 0.02657),
        ("nucleon/World_GEn.dat", {}, 38, 0.035, 0.013),
        ("nucleon/World_GMn.dat", {}, 33, 0.94308, 0.06714),
        ("nucleon/proton_lookup.dat", {"y": "GMp/muGD", "error": 6}, 2000, 1, 2.1409e-7),
        ("other/CC_32_Favale2023_data.txt", {}, 32, 69, 19.6),
        ("other/mcycle.csv", {}, 133, 0, None),
        ("other/Thurber.dat", {}, 37, 80.574, None),
        ("other/ENSO.dat", {}, 168, 12.9, None),
        ("other/Gauss1.dat", {}, 250, 97.62227, None),
        ("other/Nelson.dat", {}, 128, 15, None),
    ],
)
def test_tables(outside_data, name, options, points, first, error):
    data = read(outside_data / "tables" / name, **options)
    assert (len(data), data.y[0]) == (points, pytest.approx(first))
    assert data.error is None if error is None else data.error[0] == pytest.approx(error, rel=1e-3)


@pytest.mark.parametrize(
    ("name", "options", "points", "first"),
    [
        ("atlas_dy_highmass", {"y": 2}, 13, 0.224),
        ("atlas_photon_13tev", {}, 14, 2.26964),
        ("cms_dy_pt_13tev", {}, 37, 8.5535),
        ("cdf_z_rapidity", {}, 28, 69.46),
        ("d0_z_rapidity", {}, 28, 0.271),
        ("zeus_jets", {"table": 1}, 6, 1.107),
        ("cms_w_eta_8tev", {"table": "Table 1", "y": 2}, 11, 743.7),
        ("belle_dstar_lnu/dir", {"table": 1}, 10, 1.320076),
        ("belle_dstar_lnu/1512299.zip", {"table": 1}, 10, 1.320076),
        ("belle_dstar_lnu/1512299.yaml", {"table": 1}, 10, 1.320076),
        ("bcdms_csv/Table2.csv", {}, 5, 0.38934),
        ("star_jets_csv/Figure12(Run12).csv", {}, 14, 1.71e-5),
        ("star_jets_csv/Table1top.csv", {"y": 3}, 11, -0.00021),
    ],
)
def test_records(outside_data, name, options, points, first):
    data = read(outside_data / "hepdata" / name, **options)
    assert (len(data), data.y[0]) == (points, first)


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("tables/nucleon/GEp_Andivahis.dat", {}, "6 columns of numbers and no header"),
        ("tables/nucleon/GEp_Simon.dat", {}, "4 columns of numbers and no header"),
        ("tables/nucleon/GEp_Janssens.dat", {"y": "GEp"}, "line 24: err is -0.1"),
        ("hepdata/atlas_dy_highmass", {}, "2 columns of y"),
        ("hepdata/atlas_boosted_top", {"table": 5}, "is a matrix"),
        ("hepdata/atlas_boosted_top", {"table": 1, "correlation": 9}, "--matrix-of"),
        ("hepdata/atlas_boosted_top", {"table": 1, "covariance": 6}, "times those quoted"),
        ("hepdata/belle_dstar_lnu/dir", {"table": 2, "correlation": 5}, "--matrix-start"),
        ("hepdata/star_jets_csv/Table4SupplementalMaterial.csv", {}, "is a matrix"),
        ("hepdata/zeus_jets", {"table": 7}, "row 7"),
    ],
)
def test_deserved_messages(outside_data, name, options, message):
    with pytest.raises(ValueError, match=message):
        read(outside_data / name, **options)


def test_a_covariance_in_attobarns_for_data_in_femtobarns(outside_data):
    data = read(outside_data / "hepdata/atlas_boosted_top", table=1, covariance=5)
    assert_allclose([data.y[0], data.covariance[0, 0]], [4.97, 0.51])


def test_a_correlation_over_several_tables(outside_data):
    record = outside_data / "hepdata/belle_dstar_lnu/dir"
    rows = read(record, table=5, y=3, x=[1, 2]).y.reshape(40, 40)[10:20, 10:20]
    data = read(record, table=2, correlation=5, matrix_start=11)
    assert_allclose(data.covariance / np.outer(data.error, data.error), rows, atol=1e-6)


def test_a_rounded_correlation_is_repaired_only_on_request(outside_data):
    record, options = outside_data / "hepdata/atlas_boosted_top", {"table": 2, "correlation": 8}
    with pytest.raises(ValueError, match=r"-0\.00045.*--matrix-floor"):
        read(record, **options)
    data = read(record, matrix_floor=0.01, **options)
    assert_allclose(data.error, read(record, table=2).error)
    correlation = data.covariance / np.outer(data.error, data.error)
    assert np.linalg.eigvalsh(correlation)[0] == pytest.approx(0.01, rel=0.02)
    assert "raised to 0.01" in data.notes[-1]


def as_the_site_serves(table):
    """A table row by row, with the labels and hidden errors that hepdata.net's JSON has."""

    def served(value, group):
        errors = [dict(e) for e in value.get("errors", [{"symerror": 0, "hide": True}])]
        labels, seen = [error.get("label", "error") for error in errors], Counter()
        for error, label in zip(errors, labels, strict=True):
            seen[label] += 1
            if labels.count(label) > 1:
                error["label"] = f"{label}_{seen[label]}"
        return value | {"errors": errors, "group": group}

    xs, ys = table["independent_variables"], table["dependent_variables"]
    return {
        "headers": [{"name": v["header"]["name"], "colspan": 1} for v in xs + ys],
        "values": [
            {
                "x": [x["values"][row] for x in xs],
                "y": [served(y["values"][row], group) for group, y in enumerate(ys)],
            }
            for row in range(len(xs[0]["values"]))
        ],
    }


@pytest.mark.parametrize(
    "pattern", ["zeus_jets/Table4.yaml", "cdf_z*/*", "atlas_dy*/*", "cms_dy*/*", "belle*/dir/d01*"]
)
@pytest.mark.parametrize("has_errors", [True, False])
def test_json_downloads_equal_the_submission(outside_data, pattern, has_errors):
    table = yaml.safe_load(next((outside_data / "hepdata").glob(pattern)).read_text())
    for value in [] if has_errors else table["dependent_variables"][0]["values"]:
        value.pop("errors", None)
    expected = read(table, y=2)
    found = read(json.loads(json.dumps(as_the_site_serves(table))), y=2)
    assert_allclose([found.x, found.y], [expected.x, expected.y])
    assert np.array_equal(found.covariance, expected.covariance)
    assert list(found.systematics) == list(expected.systematics)


def test_lattice_samples(outside_data):
    path = outside_data / "tables/other/etas.data"
    samples = np.loadtxt(path, usecols=range(1, 65))
    assert_allclose(read(path, monte_carlo=True).covariance, np.cov(samples.T) / 225)
