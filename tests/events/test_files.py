import gzip
import json
import re
import tracemalloc
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import awkward
import h5py
import numpy as np
import pandas as pd
import pytest
import uproot

import noansatz as na
from noansatz import events as ev
from noansatz.cli.main import main
from noansatz.events.reading import sources, text
from noansatz.events.reading.formulas import Formula
from noansatz.events.reporting import tables


@pytest.fixture
def frame(toy):
    events = toy(900)
    columns = dict(zip("abc", events.x.round(4).T, strict=True))
    kinds = np.where(events.y, "s", "b")
    return pd.DataFrame(
        {"n": np.arange(900), **columns, "w": 1 + np.arange(900) % 2 / 2, "y": kinds}
    )


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(sources, "CHUNK", 250)
    monkeypatch.setattr(text, "_CHUNK_CHARACTERS", 8000)
    monkeypatch.setattr(text, "_WHOLE_BYTES", 8000)


def _columns(frame):
    return {k: np.array(v.tolist(), "S" if k == "y" else None) for k, v in frame.items()}


def _hdf5(frame, path, as_records):
    with h5py.File(path, "w") as file:
        if as_records:
            file["table"] = np.rec.fromarrays(list(_columns(frame).values()), names=list(frame))
        for name, values in ({} if as_records else _columns(frame)).items():
            file[f"events/{name}"] = values


def _root(frame, path, as_tree):
    columns = {name: awkward.Array(values.tolist()) for name, values in frame.items()}
    with uproot.recreate(path) as file:
        if as_tree:
            file.mktree("t", {k: str(v.type.content) for k, v in columns.items()}).extend(columns)
        else:
            file.mkrntuple("t", columns)


WRITERS = {
    "plain.csv": lambda f, p: f.to_csv(p, index=False),
    "indexed.csv": lambda f, p: f.to_csv(p),
    "german.csv": lambda f, p: f.to_csv(
        p, index=False, sep=";", decimal=",", lineterminator="\r\n"
    ),
    "titled.csv": lambda f, p: p.write_text(
        f"\ufeffRun 7\n\n{f.to_csv(index=False)}# end\n,,,,,\n"
    ),
    "aligned.txt": lambda f, p: p.write_text(f.to_string(index=False)),
    "a.csv.gz": lambda f, p: p.write_bytes(gzip.compress(f.to_csv(index=False).encode())),
    "a.parquet": lambda f, p: f.to_parquet(p),
    "group.h5": lambda f, p: _hdf5(f, p, False),
    "records.h5": lambda f, p: _hdf5(f, p, True),
    "tree.root": lambda f, p: _root(f, p, True),
    "ntuple.root": lambda f, p: _root(f, p, False),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_format_gives_the_same_events(name, frame, tmp_path, small_chunks):
    frame.loc[5, "b"], frame.loc[700, "b"] = np.nan, -999
    WRITERS[name](frame, tmp_path / name)
    events = ev.read_events(tmp_path / name, label="y", weight="w", event="n", select="a > -1")
    chosen = frame[frame.a > -1].replace(-999, np.nan)
    assert events.inputs == ("a", "b", "c")
    assert np.array_equal(events.x, chosen[["a", "b", "c"]], equal_nan=True)
    assert np.array_equal(events.y, chosen.y == "s")
    assert np.array_equal(events.weights, chosen.w) and np.array_equal(events.numbers, chosen.n)


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("a > 1 && !(n == 2) || s == 'u&&v'", [0, 1, 0]),
        ("(a > 0) & (n < 2)", [1, 0, 0]),
        ("0 < a <= 1", [1, 0, 0]),
        ("a != 1", [0, 1, 0]),
        ("missing(a)", [0, 0, 1]),
        ("!missing(a) * 3", [3, 3, 0]),
        ("TMath::Abs(-n) + pow(n, +2) + max(n, 2) + cos(TMath::Pi())", [3, 7, 14]),
        ("n % 0", [np.nan] * 3),
        ("i > 0", [1, 0, 0]),
        ("sum(k < 2)", [1, 0, 0]),
        ("n - 2", [-1, 0, 1]),
        ("`p t`^2 + p t", [2, 6, 12]),
        ("len(j) + sum(j)", [5, 0, 6]),
        ("(n & 2) != 0", [0, 1, 1]),
        ("(n >> 1) & 1", [0, 1, 1]),
        ("a & (1 << 1)", [0, 2, np.nan]),
        ("sum((k & 0x1) == 1)", [1, 0, 0]),
        ("max(j)", [2, np.nan, 5]),
        ("sum(j > 1.5)", [1, 0, 1]),
        ("hypot(j[0], 0)", [1, np.nan, 5]),
    ],
)
def test_formulas(formula, expected):
    columns = {"a": np.array([1, 2, -999.0]), "n": np.uint32([1, 2, 3]), "p t": np.arange(1, 4)}
    columns |= {"s": np.array(["x", "u&&v", ""]), "j": awkward.Array([[1, 2], [], [5]])}
    columns |= {"i": np.array([1, np.inf, -1]), "k": awkward.Array([[1, -999], [], [-999]])}
    found = Formula(formula, list(columns), -999)(columns, 3)
    assert np.array_equal(found, expected, equal_nan=True)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"label": "why"}, "unknown column 'why'"),
        ({"label": "w"}, "Say which is signal"),
        ({"label": "a > 99"}, "for every event"),
        ({"target": "y"}, "holds words"),
        ({"select": "a > 99"}, "none of 900"),
        ({"select": "a > 1 & b > 2"}, "write 'and'"),
        ({"select": "n & 3 < a"}, "write 'and'"),
        ({"select": "a > 1 & n"}, "write 'and'"),
        ({"select": "a & 1"}, "whole numbers have bits"),
        ({"select": "!a > 1"}, "put brackets"),
        ({"select": "a = 1"}, "write =="),
        ({"select": "y == 1"}, "words with numbers"),
        ({"select": "open('x')"}, "unknown function"),
        ({"select": "a.real"}, "cannot be part"),
        ({"inputs": ["a[0]"]}, "one list for each event"),
        ({"weight": "log(a)"}, r"event \d+: log\(a\) is missing"),
        ({"event": "a"}, "whole numbers"),
        ({"exclude": ["z*"]}, "unknown column to exclude"),
    ],
)
def test_bad_choices(options, message, frame, tmp_path):
    frame.to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(na.InputError, match=message):
        ev.read_events(tmp_path / "a.csv", **options)


@pytest.mark.parametrize(
    ("row", "message"), [("1,2,oops,4,1,s", "b is 'oops'"), ("1,2", "2 cells")]
)
def test_a_bad_line_is_named(row, message, frame, tmp_path, small_chunks):
    (tmp_path / "a.csv").write_text(frame.to_csv(index=False) + row)
    with pytest.raises(na.InputError, match=f"line 902: .*{message}"):
        ev.read_events(tmp_path / "a.csv", label="y")


def test_public_files(outside_data):
    folder = outside_data / "events"
    tree, ntuple = (
        ev.read_events(
            next(folder.glob(pattern)),
            inputs=["Jet_pt[1]", "nJet"],
            weight="genWeight",
            event="event",
        )
        for pattern in ("root/nanoAOD*", "root/cmsopendata*")
    )
    for events in (tree, ntuple):
        assert np.array_equal(np.isnan(events.x[:, 0]), events.x[:, 1] < 2)
    assert np.mean(tree.weights < 0) == pytest.approx(0.13, abs=0.01)

    both = folder / "tmva/tmva_class_example.root"
    events = ev.read_events(
        signal=f"{both}:TreeS", background=f"{both}:TreeB", background_weight="weight"
    )
    assert events.x.shape == (12_000, 4) and events.y.sum() == 6000
    with pytest.raises(na.InputError, match="Choose one"):
        ev.read_events(both)
    with pytest.raises(na.InputError, match="compression"):
        ev.read_events(f"{folder}/tmva/mlpHiggs.root:bg_filtered")
    assert ev.read_events(folder / "susy/SUSY_1K.csv", label="c1").x.shape == (1000, 18)


@pytest.fixture
def trained(frame, tmp_path):
    frame.to_parquet(tmp_path / "in.parquet")
    events = ev.read_events(tmp_path / "in.parquet", label="y", inputs=["a", "b", "abs(b)"])
    return ev.compare(events, ["logistic"]).entries["logistic"]


@pytest.mark.parametrize("suffix", ["csv", "parquet", "h5", "root"])
def test_apply_gives_the_scores_out_of_fold_in_each_format(
    suffix, trained, frame, tmp_path, small_chunks
):
    frame.to_csv(tmp_path / "in.csv", index=False)
    out = tmp_path / f"out.{suffix}"
    assert (
        ev.apply(trained.model, tmp_path / "in.csv", out, keep=["y", "n"], select="n >= 300") == 600
    )
    written = ev.read_events(out, label="y", inputs=["score", "n"])
    assert written.x[:, 0] == pytest.approx(trained.scores[300:], abs=1e-12)
    assert np.array_equal(written.x[:, 1], frame.n[300:])


def test_apply_on_other_processes(trained, tmp_path, small_chunks):
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        ev.apply(trained.model, tmp_path / "in.parquet", tmp_path / "out.csv", executor=pool)
    assert pd.read_csv(tmp_path / "out.csv").score.to_numpy() == pytest.approx(trained.scores)


def test_apply_holds_a_few_chunks_only(trained, frame, tmp_path, monkeypatch):
    monkeypatch.setattr(sources, "CHUNK", 3000)
    peaks = []
    for copies in (10, 100):
        pd.concat([frame] * copies).to_parquet(tmp_path / "long.parquet")
        tracemalloc.start()
        ev.apply(trained.model, tmp_path / "long.parquet", tmp_path / "out.parquet", workers=1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.3 * peaks[0]


def test_apply_loses_no_file(trained, frame, tmp_path, small_chunks):
    with pytest.raises(na.InputError, match="would be overwritten"):
        ev.apply(trained.model, tmp_path / "in.parquet", tmp_path / "in.parquet")
    (tmp_path / "out.csv").write_text("old")
    (tmp_path / "bad.csv").write_text(frame.to_csv(index=False) + "1,2")
    with pytest.raises(na.InputError, match="line 902"):
        ev.apply(trained.model, tmp_path / "bad.csv", tmp_path / "out.csv")
    assert (tmp_path / "out.csv").read_text() == "old"


def test_the_commands(frame, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    frame.rename(columns={"c": "<b>$c"}).to_csv("in.csv", index=False)
    common = ["in.csv", "--label", "y", "--weight", "w", "--event", "n", "--workers", "1"]
    more = "--methods fisher knn --set knn.neighbours=40 --spectators a --shift a=5% --data in.csv"
    assert main(["events", "compare", *common, *more.split(), "--json", "--out", "compared"]) == 0
    found = json.loads(capsys.readouterr().out)
    assert found["best"] == "knn" and found["methods"]["fisher"]["behind_best"]["p_value"] < 0.05
    assert "shapes a" in found["warnings"][0]
    page = (tmp_path / "compared/report.html").read_text()
    assert "<b>" not in page and "Neighbours(neighbours=40)" in page
    assert re.findall("<h2>(.*?)<", page)[1:6] == [
        "Separation",
        "Overtraining",
        "Sculpting",
        "Inputs",
        "Data",
    ]

    regress = "in.csv --target a*b+9 --inputs a b --method bayesian --set hidden=4 --out m --onnx"
    assert main(["events", "train", *regress.split(), "--event", "n"]) == 0
    assert "relative resolution" in capsys.readouterr().out
    assert len(list(tmp_path.glob("m/model-?.onnx"))) == 3
    assert main(["events", "apply", "m", "in.csv", "--out", "out.csv"]) == 0
    scores = pd.read_csv("out.csv")
    assert list(scores) == ["n", "score", "score_error"]
    assert np.median(abs(scores.score - frame.a * frame.b - 9)) < 0.05

    assert main(["events", "compare", *common, "--set", "trees=3"]) == 2
    assert "METHOD.trees" in capsys.readouterr().err


def test_the_marker_of_missing_values_is_no_weight(frame, tmp_path):
    frame.loc[[3, 4], "w"] = -999, -1
    frame.to_csv(tmp_path / "a.csv", index=False)
    with pytest.raises(na.InputError, match="event 4: w is missing"):
        ev.read_events(tmp_path / "a.csv", weight="w")
    assert ev.read_events(tmp_path / "a.csv", weight="w", missing=-1).weights[4] == -1


def test_discrete_inputs_need_event_numbers_and_the_rows_serve(frame, small_chunks, tmp_path):
    frame.round().to_csv(tmp_path / "a.csv", index=False)
    options = {"label": "y", "inputs": ["a", "b"]}
    with pytest.raises(na.InputError, match="same inputs as many others"):
        ev.compare(ev.read_events(tmp_path / "a.csv", **options), "knn")
    events = ev.read_events(tmp_path / "a.csv", **options, event="entry", select="n != 1")
    assert events.numbers.tolist() == [0, *range(2, 900)]
    assert ev.compare(events, "knn")["knn"].auc().value > 0.8


def test_gains_are_corrected_for_the_number_of_pairs(toy):
    events = toy(900)
    sample = ev.Events(events.x, events.y, np.ones(900), ("a", "b", "c"))
    comparison = ev.compare(sample, ["fisher", "logistic", "likelihood"])
    gains = sorted(
        (comparison.gain("likelihood", n) for n in ("fisher", "logistic")),
        key=lambda g: g.size.p_value,
    )
    assert gains[0].p_value == pytest.approx(3 * gains[0].size.p_value)
    assert "Best: likelihood" in str(comparison)


@pytest.mark.parametrize("separator", [",", " "])
@pytest.mark.parametrize("other", ["ttH", "#Z", "W#1"])
def test_a_word_may_start_with_the_sign_of_comments(
    other, separator, frame, tmp_path, small_chunks
):
    frame.insert(0, "sample", np.where(frame.n % 3, other, "#gamma+jets"))
    table = frame.to_csv(index=False, sep=separator)
    (tmp_path / "a.csv").write_text(f"#made by hand\n{table}# {table.splitlines()[-1]}\n#end,,,,,,")
    events = ev.read_events(tmp_path / "a.csv", label="sample == '#gamma+jets'", inputs="n")
    assert np.array_equal(events.x[:, 0], frame.n) and np.array_equal(events.y, frame.n % 3 == 0)


@pytest.mark.parametrize("cell", ["[20.0, 60.0]", "[60.0, 20.0]", "0-10"])
def test_a_list_or_a_range_in_text_is_no_number(cell, frame, tmp_path):
    frame.assign(c=cell).to_csv(tmp_path / "a.csv", index=False)
    events = ev.read_events(tmp_path / "a.csv", label="y")
    assert "c" not in events.inputs and events.notes[0].endswith("lists: c.")
    frame.assign(c=frame.c.astype(str).mask(frame.n == 9, cell)).to_csv(tmp_path / "a.csv")
    with pytest.raises(na.InputError, match="line 11: c is"):
        ev.read_events(tmp_path / "a.csv", label="y")


@pytest.mark.parametrize("label", [{}, {"label": 1}, {"label": "s"}])
def test_pandas_numbers_its_columns(label, toy, tmp_path):
    pd.DataFrame(x := toy(50).x).assign(**label).to_csv(tmp_path / "a.csv", index=False)
    assert ev.read_events(tmp_path / "a.csv", inputs=["0", "1", "2"]).x == pytest.approx(x)
    (tmp_path / "a.csv").write_text("0,1,2\n5,4,3\n")
    assert len(ev.read_events(tmp_path / "a.csv")) == 2


def test_categories_and_keywords_serve_as_labels(frame, tmp_path):
    frame.assign(**{"class": pd.Categorical(frame.y)}).to_parquet(tmp_path / "a.parquet")
    for label in ("class", "class == 's'"):
        assert np.array_equal(ev.read_events(tmp_path / "a.parquet", label=label).y, frame.y == "s")


def test_an_unknown_format_is_named(tmp_path):
    np.save(tmp_path / "a.npy", np.arange(999.0))
    with pytest.raises(na.InputError, match=r"not Parquet, HDF5, ROOT or text.*UTF-8$"):
        ev.read_events(tmp_path / "a.npy")


@pytest.mark.parametrize("suffix", ["csv", "parquet", "h5", "root"])
def test_apply_keeps_columns_of_any_type(suffix, trained, frame, tmp_path):
    out = tmp_path / f"out.{suffix}"
    with h5py.File(tmp_path / "in.h5", "w", userblock_size=1024) as file:
        for name, dtype in {"a": ">f8", "b": ">f8", "n": ">i8", "w": "f2"}.items():
            file[name] = frame[name].to_numpy(dtype)
    ev.apply(trained.model, tmp_path / "in.h5", out, keep=["n", "w"])
    assert np.array_equal(ev.read_events(out, inputs=["n", "w"]).x, frame[["n", "w"]])

    files = [tmp_path / "1.parquet", tmp_path / "2.parquet"]
    frame["time"] = pd.Timestamp("2020-01-02")
    frame.assign(w=np.float32(0.5), tag=b"a").to_parquet(files[0])
    frame.assign(w=0.1, tag=b"long").to_parquet(files[1])
    ev.apply(trained.model, files, out, keep=["w", "tag", "time"])
    assert ev.read_events(out, inputs="w").x[[0, -1], 0].tolist() == [0.5, 0.1]
    if suffix in ("h5", "root"):
        assert len(ev.read_events(out, select="tag == 'long' and time > '2020-01-02'")) == 900


def test_the_printed_cut_selects_the_same_events(toy):
    events = toy(2000)
    sample = ev.Events(events.x, events.y, np.where(events.y, 1e6, 1), ("a", "b", "c"))
    comparison = ev.compare(sample, ["fisher"])
    found, scores = comparison.findings(), comparison.entries["fisher"].scores
    printed = float(tables.significances(found).rows[0][2])
    assert np.array_equal(scores >= printed, scores >= found.methods["fisher"].significance.cut)
