import numpy as np
import pytest
import yaml

import noansatz as na
from noansatz import partons
from noansatz.partons.tables import joined

X = np.array([0.01, 0.1, 0.3, 0.6])
RANDOM = np.random.default_rng(0)


def test_a_table_in_flavours_multiplies_f_or_xf(truth):
    weights, channels = RANDOM.random((5, 3, 4)), ["u", -1, "T8"]
    xf = np.array([truth.xf(one, X, 1.65) for one in channels])
    for multiplies, values in {"xf": xf, "f": xf / X}.items():
        found = partons.table(weights, X, channels, multiplies=multiplies).predict(truth)
        np.testing.assert_allclose(found, np.einsum("pcx,cx->p", weights, values))


def test_a_quadratic_table_is_a_double_sum(truth):
    weights, pairs = RANDOM.random((5, 3, 4, 4)), [("u", "ubar"), ("g", "Sigma"), ("ubar", "u")]
    first, second = np.array([[truth.xf(one, X, 1.65) for one in p] for p in pairs]).swapaxes(0, 1)
    found = partons.table(weights, X, pairs).predict(truth)
    np.testing.assert_allclose(found, np.einsum("pcij,ci,cj->p", weights, first, second))


@pytest.mark.parametrize("channel", ["g", ("g", "u")])
def test_tables_on_different_grids_join(truth, channel):
    hadrons = np.size(channel)
    parts = [
        partons.table(RANDOM.random((2, *[len(x)] * hadrons)), x, [channel]) for x in (X, X[1:] / 3)
    ]
    expected = np.concatenate([one.predict(truth) for one in parts])
    assert len(joined(parts).x) == 6
    np.testing.assert_allclose(joined(parts).predict(truth), expected)


@pytest.mark.parametrize("beam", [2212, -2212])
def test_a_collider_table_gives_what_pineappl_does(truth, tmp_path, beam):
    api = pytest.importorskip("pineappl")
    boc, steps = api.boc, api.interpolation
    kind = api.convolutions.ConvType(polarized=False, time_like=False)
    hadrons = [api.convolutions.Conv(convolution_types=kind, pid=pid) for pid in (2212, beam)]
    scale = boc.ScaleFuncForm.Scale(0)
    grid = api.grid.Grid(
        pid_basis=api.pids.PidBasis.Pdg,
        channels=[boc.Channel([(pair, 1.0)]) for pair in ([2, -2], [21, 1])],
        orders=[boc.Order(0, 0, 0, 0, 0)],
        bins=boc.BinsWithFillLimits.from_fill_limits(fill_limits=[0.0, 0.5, 2.5]),
        convolutions=hadrons,
        interpolations=[steps.Interp(min=1e-3, max=1.0), *[steps.Interp(min=1e-3, max=1.0)] * 2],
        kinematics=[boc.Kinematics.Scale(0), boc.Kinematics.X(0), boc.Kinematics.X(1)],
        scale_funcs=boc.Scales(ren=scale, fac=scale, frg=boc.ScaleFuncForm.NoScale(0)),
    )
    for point, channel in np.ndindex(2, 2):
        nodes = [[1.65**2], X.tolist(), X.tolist()]
        part = api.subgrid.ImportSubgridV1(array=RANDOM.random((1, 4, 4)), node_values=nodes)
        grid.set_subgrid(0, point, channel, part.into())
    grid.write_lz4(str(tmp_path / "collider.pineappl.lz4"))
    proton = api.convolutions.Conv(convolution_types=kind, pid=2212)
    expected = grid.convolve([proton], [lambda pid, x, _: truth.xf(pid, x, 1.65)], lambda _: 1.0)
    found = partons.read_table(tmp_path / "collider.pineappl.lz4").predict(truth)
    np.testing.assert_allclose(found, expected)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((np.ones((2, 3)), X, ["g"]), r"shape \(2, 3\), but the channels and nodes need"),
        ((np.ones((2, 4)), X, ["gluon"]), "unknown parton 'gluon'"),
        ((np.ones((2, 4)), 10 * X, ["g"]), "momentum fractions"),
        ((np.ones((2, 2, 4)), X, ["g", ("g", "g")]), "all single partons, or all pairs"),
    ],
)
def test_bad_tables_are_named(arguments, message):
    with pytest.raises(na.InputError, match=message):
        partons.table(*arguments)


def write_commondata(folder, name, y, **theory):
    errors = {
        "stat": ("ADD", "UNCORR", 0.1 + 0 * y),
        "scatter": ("MULT", "UNCORR", 0.02 * y),
        "own": ("ADD", "CORR", np.array([0.1, -0.2, 0.3, 0.1])),
        "lumi": ("MULT", "LUMI", 0.05 * y),
        "unused": ("ADD", "SKIP", 9 + 0 * y),
    }
    entry = {"observable_name": "F2", "process_type": "DIS_NC", "data_central": "data.yaml"}
    entry |= {"kinematics": {"file": "places.yaml"}, "data_uncertainties": ["errors.yaml"]}
    entry["theory"] = {"FK_tables": [["gluon"]], "operation": None} | theory
    documents = {
        "metadata": {"setname": name, "implemented_observables": [entry]},
        "data": {"data_central": y.tolist()},
        "places": {
            "bins": [
                {"x": {"mid": x}, "Q2": {"min": 8, "mid": None, "max": 12}} for x in X.tolist()
            ]
        },
        "errors": {
            "definitions": {
                k: {"treatment": how, "type": kind} for k, (how, kind, _) in errors.items()
            },
            "bins": [{key: float(one[2][row]) for key, one in errors.items()} for row in range(4)],
        },
    }
    (folder / name).mkdir()
    for stem, document in documents.items():
        (folder / name / f"{stem}.yaml").write_text(yaml.safe_dump(document))
    np.savez(folder / "gluon.npz", fktable=np.eye(4), xgrid=X, luminosity=["g"])
    return folder / name


def test_commondata_errors_cuts_and_t0(tmp_path, truth):
    y = np.array([2.0, 1.0, 0.5, 0.1])
    folders = [write_commondata(tmp_path, name, y, conversion_factor=2) for name in "AB"]
    sets = [partons.read_commondata(folder, tables=tmp_path) for folder in folders]
    np.testing.assert_array_equal(sets[0].kinematics["x"], X[:3])  # W² is 6.7 at the last.
    predicted = 2 * truth.xf("g", X[:3], 1.65)
    np.testing.assert_allclose(sets[0].predict(truth), predicted)
    for t0, size in ((None, y[:3]), (truth, predicted)):
        own = np.diag(0.01 + (0.02 * size) ** 2) + np.outer(*[[0.1, -0.2, 0.3]] * 2)
        expected = np.kron(np.eye(2), own) + np.outer(*[np.tile(0.05 * size, 2)] * 2)
        np.testing.assert_allclose(partons.covariance(sets, t0), expected)
    cuts = {"W2": 0, "x": (0.05, 1)}
    assert partons.read_commondata(folders[0], tables=tmp_path, cuts=cuts).y.tolist() == [
        1,
        0.5,
        0.1,
    ]


@pytest.mark.parametrize(
    ("file", "old", "new", "message"),
    [
        ("data", "- 2.0\n", "", "4 rows, for 3 points|has 4 values, but there are 3"),
        ("data", "2.0", "two", "must be real numbers"),
        ("errors", "  stat: 0.1\n", "", "row 1: stat is nan"),
        ("errors", "MULT", "MUL", "not ADD or MULT"),
        ("metadata", "kinematics", "kinematic", "the key 'kinematics' is missing"),
        ("metadata", "data.yaml", "../data.yaml", "which is outside"),
        ("metadata", "operation: null", "operation: RATIO", "takes 2 tables, not 1"),
    ],
)
def test_damaged_commondata_are_named(tmp_path, file, old, new, message):
    path = write_commondata(tmp_path, "A", np.array([2.0, 1.0, 0.5, 0.1])) / f"{file}.yaml"
    path.write_text(path.read_text().replace(old, new, 1))
    with pytest.raises(na.InputError, match=message):
        partons.read_commondata(path.parent, tables=tmp_path)


def test_a_theory_covariance_spans_data_sets(toy):
    sets = toy.toy_data()[:2]
    root = RANDOM.normal(0, 0.01, (48, 5))
    found = partons.covariance(partons.with_theory_covariance(sets, root @ root.T))
    np.testing.assert_allclose(found, partons.covariance(sets) + root @ root.T, atol=1e-12)
    with pytest.raises(na.InputError, match=r"shape \(3, 3\), but there are 48 points"):
        partons.with_theory_covariance(sets, np.eye(3))


def test_a_whole_covariance_may_come_as_correlated_sources():
    from noansatz.partons.datasets import Source

    root = RANDOM.random((4, 4))
    sources = tuple(Source(f"A: {k}", row, False) for k, row in enumerate(root))
    data = partons.DataSet("A", np.ones(4), (partons.table(np.eye(4), X, "g"),), sources)
    np.testing.assert_allclose(partons.covariance(data), root.T @ root)


def test_asymmetric_errors_keep_their_sides(truth):
    table = partons.table(np.eye(4), X, "g")
    y = table.predict(truth) + np.array([-0.3, 0.1, -0.6, 0.2])
    whole = partons.data_set(table, y, na.Asymmetric(0.3, 0.1))
    assert partons.chi2(whole, truth)["total"] == pytest.approx(2.5)
    data = whole.rows([0, 1]).data()
    np.testing.assert_allclose(data.sides, [[0.3, 0.3], [0.1, 0.1]])
    assert data.notes[0].startswith("Asymmetric errors")


def test_a_mask_of_integers_is_refused():
    data = partons.data_set(partons.table(np.eye(4), X, "g"), X, 0.1)
    with pytest.raises(na.InputError, match="True and False"):
        data.rows([0, 1, 1, 0])


def test_a_cut_may_be_open(tmp_path):
    folder = write_commondata(tmp_path, "A", np.array([2.0, 1.0, 0.5, 0.1]))
    assert len(partons.read_commondata(folder, tables=tmp_path, cuts={"x": (0.05, np.inf)})) == 2
    with pytest.raises(na.InputError, match="a lower limit"):
        partons.read_commondata(folder, tables=tmp_path, cuts={"x": None})
