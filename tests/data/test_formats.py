import gzip
import json
import tarfile
import zipfile

import numpy as np
import pytest
import yaml
from numpy.testing import assert_allclose, assert_array_equal

from noansatz.data.readers import limits
from noansatz.data.readers.read import read

COLUMNS = {"x": [1.0, 2.0], "y": [1.234, 4.0], "error": [0.5, 0.25]}
BINS = [{"low": 0, "high": 1}, {"low": 1, "high": 3}, {"low": 3, "high": 4}]
SYS = {"label": "sys", "asymerror": {"plus": 1, "minus": -3}}
VALUES = [
    {"value": 10, "errors": [{"label": "stat", "symerror": "10%"}, SYS]},
    {"value": "2e1", "errors": [{"label": "stat", "symerror": 3}]},
    {"value": "-"},
]
SUBMITTED = {
    "independent_variables": [{"header": {"name": "PT", "units": "GEV"}, "values": BINS}],
    "dependent_variables": [{"header": {"name": "SIG"}, "values": VALUES}],
}
DOWNLOADED = {
    "headers": [{"name": "PT [GEV]", "colspan": 1}, {"name": "SIG", "colspan": 1}],
    "values": [{"x": [x], "y": [y | {"group": 0}]} for x, y in zip(BINS, VALUES, strict=True)],
}
CSV = """#: name: Table 1

#: RE,P P --> X
PT [GEV],PT [GEV] LOW,PT [GEV] HIGH,SIG,stat +,stat -,sys +,sys -
0.5,0,1,10,10%,-10%,1,-3
2,1,3,20,3,-3,,
3.5,3,4,-,,,,
"""


def assert_is_columns(data):
    assert_allclose([data.x, data.y, data.error], [*COLUMNS.values()])


def assert_is_record(data):
    assert_array_equal(data.bins, [[0, 1], [1, 3]])
    variances = np.square([data.point_error, *data.common_shifts])
    assert_allclose([data.y, *variances], [[10, 20], [1 + 2, 9], [2, 0]])
    assert data.x_label == "PT [GEV]"
    assert "Left out" in data.notes[0]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("t.yaml", yaml.dump(SUBMITTED)),
        ("t.json", json.dumps(SUBMITTED)),
        ("download.json", json.dumps(DOWNLOADED)),
        ("t.csv", CSV),
        ("tabs.csv", CSV.replace(",", "\t")),
    ],
)
def test_hepdata_tables(saved, name, text):
    assert_is_record(read(saved(text, name)))


def test_the_nan_of_yaml_is_a_missing_value(saved):
    text = yaml.dump(SUBMITTED)
    assert "'-'" in text
    assert_is_record(read(saved(text.replace("'-'", ".nan"), "t.yaml")))


def test_hepdata_records(saved, tmp_path, tmp_path_factory, refusal):
    entries = [{"name": "A", "data_file": "a.yaml"}, {"name": "B", "data_file": "../b.yaml"}]
    paths = [
        saved(yaml.dump_all(entries), "submission.yaml"),
        saved(yaml.dump(SUBMITTED), "a.yaml"),
    ]
    packed = tmp_path_factory.mktemp("packed")
    with zipfile.ZipFile(packed / "r.zip", "w") as z, tarfile.open(packed / "r.tgz", "w:gz") as t:
        for path in paths:
            z.write(path, f"record/{path.name}")
            t.add(path, f"record/{path.name}")
    for source in (tmp_path, paths[0], packed / "r.zip", packed / "r.tgz"):
        assert_is_record(read(source, table="A"))
        assert "has 2 tables" in refusal(source)
        assert "'b.yaml', which is not there" in refusal(source, table=2)


def test_a_broken_hepdata_table(saved, refusal):
    assert "'header' is missing" in refusal(saved("dependent_variables: [{values: []}]", "t.yaml"))


def test_numpy_and_json_files(tmp_path, saved, refusal):
    np.save(tmp_path / "a.npy", np.transpose([*COLUMNS.values()]))
    np.savez(tmp_path / "a.npz", **COLUMNS, cov=np.diag([0.25, 0.0625]))
    for path in (tmp_path / "a.npy", tmp_path / "a.npz", saved(json.dumps(COLUMNS), "a.json")):
        assert_is_columns(read(path))
    assert_is_columns(read(tmp_path / "a.npz", covariance="cov", error="none"))
    np.save(tmp_path / "pickled.npy", np.array([{}]))
    assert "cannot be read" in refusal(tmp_path / "pickled.npy")


def test_data_frames(refusal):
    frame = pytest.importorskip("pandas").DataFrame(COLUMNS)
    for source in (frame, frame.set_index("x"), frame.assign(who="me"), frame.to_records(False)):
        assert_is_columns(read(source))
    assert "row 2: y is 'nan'" in refusal(frame.assign(y=[1, np.nan]))
    assert "of one length" in refusal({"x": [1, 2], "y": [1]})
    assert "is not a table" in refusal(None)


def test_workbooks(tmp_path):
    book = pytest.importorskip("openpyxl").Workbook()
    for row in [["Our run"], [], [None, *COLUMNS], [None, 1, 1.234, 0.5], [None, 2, "4,0", 0.0625]]:
        book.active.append(row)
    book.active["D5"].number_format = "0.00%"
    book.create_sheet("Notes").append(["nothing here"])
    book.save(tmp_path / "a.xlsx")
    assert_is_columns(read(tmp_path / "a.xlsx"))


@pytest.mark.parametrize("fault", ["#DIV/0!", "#REF!", "#VALUE!", "#NAME?"])
def test_a_failed_formula_is_no_comment(tmp_path, refusal, fault):
    book = pytest.importorskip("openpyxl").Workbook()
    for row in [["# x", "y"], [1, 2], [fault, 3], [3, 4]]:
        book.active.append(row)
    book.save(tmp_path / "a.xlsx")
    assert f"row 3: x is '{fault}'" in refusal(tmp_path / "a.xlsx")


@pytest.mark.parametrize(
    ("form", "error"),
    [("0.0%_)", 10), ("0.0%;[Red]\\(0.0%\\)", 10), ('0.0"%"', 0.05), ("0.0\\%", 0.05)],
)
def test_the_percent_formats_of_excel(tmp_path, form, error):
    book = pytest.importorskip("openpyxl").Workbook()
    book.active.append([1, 200, 0.05])
    book.active["C1"].number_format = form
    book.save(tmp_path / "a.xlsx")
    assert_allclose(read(tmp_path / "a.xlsx").error, error)


def test_what_pandas_writes(tmp_path, saved, refusal):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame(COLUMNS)
    unnamed = pandas.DataFrame(frame.to_numpy())
    for source in (frame, unnamed):
        assert_is_columns(read(saved(source.to_json(), "a.json")))
    assert "is not a column" in refusal(saved(frame.to_json(orient="index"), "a.json"))
    pytest.importorskip("openpyxl")
    unnamed.to_excel(tmp_path / "a.xlsx", index=False)
    assert "may be the header" in refusal(tmp_path / "a.xlsx")


def test_an_index_is_not_passed_over(refusal):
    pandas = pytest.importorskip("pandas")
    frame = pandas.DataFrame({"G": COLUMNS["y"], "dG": COLUMNS["error"]}, index=COLUMNS["x"])
    assert "dG may be the error of G" in refusal(frame)
    assert_is_columns(read(frame.rename_axis("x")))
    assert "different orders" in refusal({"x": frame.G, "y": frame.dG[::-1]})


def test_gvars():
    covariance = [[1, 0.5], [0.5, 4]]
    values = pytest.importorskip("gvar").gvar([3, 4], covariance)
    for data in (read(values, x=[1, 2]), read({"t": [1, 2], "G": values})):
        assert_allclose([data.x, data.y, *data.covariance], [[1, 2], [3, 4], *covariance])
    assert read(values).x is None


def test_histograms_and_root_files(tmp_path, refusal):
    hist, uproot = pytest.importorskip("hist"), pytest.importorskip("uproot")
    counted = hist.Hist.new.Var([0, 1, 3, 4], label="mass").Double().fill([0.5, 2, 2])
    weighted = hist.Hist.new.Var([0, 1, 3, 4]).Weight().fill([0.5, 2, 2], weight=[2, 3, 4])
    frame = pytest.importorskip("pandas").DataFrame(COLUMNS)
    with uproot.recreate(path := tmp_path / "a.root") as file:
        file["counted"], file["sub/weighted"] = counted, weighted
        file["graph"] = uproot.as_TGraph(frame)
    for data in (read(counted), read(path, table="counted")):
        assert_array_equal([data.counts, *data.bins.T], [[1, 2, 0], [0, 1, 3], [1, 3, 4]])
        assert data.x_label == "mass"
    for data in (read(weighted), read(path, table="sub/weighted")):
        assert_allclose([data.y, data.error], [[2, 7], [2, 5]])
    assert_array_equal(read(path, table="graph").y, COLUMNS["y"])
    assert "has 3 tables" in refusal(path)


@pytest.mark.parametrize("suffix", ["zip", "xlsx", "npz", "npy", "root", "json", "csv.gz", "tar"])
def test_damaged_files(saved, refusal, suffix):
    assert f"broken.{suffix}" in refusal(saved("{ not what it claims", f"broken.{suffix}"))


def test_limits_on_size(saved, tmp_path, refusal, monkeypatch):
    monkeypatch.setattr(limits, "FILE_BYTES", 2**20)
    text = b"1 2\n" * 2**19
    with zipfile.ZipFile(tmp_path / "a.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("a.csv", text)
    for path in (saved(text), saved(gzip.compress(text), "a.csv.gz"), tmp_path / "a.zip"):
        assert "limit of 1 MiB" in refusal(path)


def test_limits_on_nesting(saved, refusal):
    for name in ("a.yaml", "a.json"):
        assert "levels of nesting" in refusal(saved("[" * 33 + "]" * 33, name))
        assert "nesting" in refusal(saved("[" * 100_000, name))
    lines = [f"a{i + 1}: &a{i + 1} [{f'*a{i}, ' * 9}]" for i in range(12)]
    for text in ("\n".join(["a0: &a0 [1]", *lines]), "&a [*a]"):
        assert "behind aliases" in refusal(saved(text, "a.yaml"))


def test_graphs_with_errors():
    uproot = pytest.importorskip("uproot")
    frame = pytest.importorskip("pandas").DataFrame(COLUMNS)
    assert_is_columns(read(uproot.as_TGraph(frame.assign(y_errors=frame.error, x_errors=0.0))))
    bars = {"x_errors_low": 0.25, "x_errors_high": 0.5, "y_errors_low": 1.0, "y_errors_high": 2.0}
    graph = uproot.as_TGraph(frame.assign(**bars))
    assert_allclose(read(graph).sides, [[2, 2], [1, 1]])
    assert_allclose(read(graph, bins="from,to").bins, [[0.75, 1.5], [1.75, 2.5]])
    assert_allclose(read(graph, x_error="bar").x_error, 0.375)


def test_profiles_and_two_axes():
    hist = pytest.importorskip("hist")
    profile = hist.Hist.new.Reg(2, 0, 2).Mean().fill([0.5, 0.5, 1.5], sample=[1, 3, 7])
    assert_allclose([read(profile).y, read(profile).error], [[2], [1]])
    plane = read(hist.Hist.new.Reg(2, 0, 2).Reg(2, 0, 4).Double().fill([0.5], [3]))
    assert_array_equal(plane.x[plane.counts == 1], [[0.5, 3]])
