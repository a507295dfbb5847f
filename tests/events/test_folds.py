"""No event is scored by a model that saw it, whatever becomes of its file."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import noansatz as na
from noansatz import events as ev
from noansatz.cli.main import main
from noansatz.events import ordering

FORMULAS = ["log(pt)", "abs(eta)", "pt/mass"]


@pytest.fixture
def frame(toy, tmp_path, monkeypatch):
    """Events in single precision, also as in.parquet and in.csv."""
    monkeypatch.chdir(tmp_path)
    events = toy(900)
    pt, eta, mass = np.float32([30 * np.exp(events.x[:, 0]), events.x[:, 1], 90 + events.x[:, 2]])
    frame = pd.DataFrame({"pt": pt, "eta": eta, "mass": mass, "y": events.y * 1})
    frame.to_parquet("in.parquet")
    frame.to_csv("in.csv", index=False)
    return frame


def _trained(events):
    entry = ev.compare(events, ["logistic"]).entries["logistic"]
    entry.model.save("model.zip")
    return ev.load("model.zip"), entry.scores


def _applied(model, file, **options):
    ev.apply(model, file, "out.parquet", **options)
    return pd.read_parquet("out.parquet").score.to_numpy()


@pytest.mark.parametrize("witnesses", [100, 100_000])
def test_folds_by_entry_refuse_events_that_have_moved(witnesses, frame, monkeypatch):
    monkeypatch.setattr(ordering, "_WITNESSES", witnesses)
    model, scores = _trained(ev.read_events("in.parquet", label="y", event="entry"))
    assert _applied(model, "in.csv", select="pt > 25") == pytest.approx(
        scores[frame.pt > 25], abs=1e-5
    )
    others = frame.assign(pt=1.01 * frame.pt)
    for moved in (frame[frame.pt > 25], frame.sort_values("pt"), pd.concat([others[:7], frame])):
        moved.to_parquet("moved.parquet")
        with pytest.raises(na.InputError, match="at other places"):
            _applied(model, "moved.parquet")
    others[::-1].to_parquet("others.parquet")
    assert len(_applied(model, "others.parquet")) == 900


def test_discrete_events_are_new_if_one_says_so(frame):
    frame.round().to_parquet("in.parquet")
    frame[::-1].round().to_parquet("new.parquet")
    model, scores = _trained(ev.read_events("in.parquet", label="y", inputs="eta", event="entry"))
    assert _applied(model, "in.parquet") == pytest.approx(scores)
    with pytest.raises(na.InputError, match="--event entry"):
        _applied(model, "new.parquet")
    assert len(_applied(model, "new.parquet", event="entry")) == 900


def test_a_column_named_entry_moves_with_its_event(frame):
    frame.assign(entry=np.arange(900)).round().to_parquet("in.parquet")
    frame.assign(entry=np.arange(900, 1800)).round().to_parquet("new.parquet")
    model, _ = _trained(ev.read_events("in.parquet", label="y", event="entry"))
    assert len(_applied(model, "new.parquet")) == 900


@pytest.mark.parametrize("files", [("in.parquet", "in.csv"), ("in.csv", "in.parquet")])
def test_a_hash_of_formulas_is_the_same_in_every_format(files, frame):
    model, scores = _trained(ev.read_events(files[0], label="y", inputs=FORMULAS))
    for file in files:
        assert _applied(model, file) == pytest.approx(scores, abs=1e-5)


def test_formulas_of_doubles_do_not_give_their_own_folds(frame):
    events = ev.read_events("in.csv", label="y", inputs=FORMULAS)
    model, scores = _trained(events)
    assert model.scores(events.x, rounded=events.rounded) == pytest.approx(scores)
    assert len(model.scores(1.01 * events.x)) == 900
    with pytest.raises(na.InputError, match=r"events\.rounded"):
        model.scores(events.x)


def test_a_model_that_hashed_the_formulas_themselves_still_does(frame):
    read = ev.read_events("in.csv", label="y", inputs=FORMULAS)
    assert replace(read, x=read.x[::-1]).rounded is None
    model, scores = _trained(ev.Events(read.x, read.y, read.weights, read.inputs))
    assert _applied(model, "in.csv") == pytest.approx(scores, abs=1e-12)


def test_onnx_needs_event_numbers(frame, capsys, tmp_path):
    assert main(["events", "train", "in.csv", "--label", "y", "--onnx", "--out", "m"]) == 2
    assert "--event" in capsys.readouterr().err and not (tmp_path / "m").exists()
    with pytest.raises(na.InputError, match="ONNX"):
        _trained(ev.read_events("in.csv", label="y"))[0].export("model.onnx")


def test_the_rows_of_an_event_stay_together_in_the_learning_curve():
    random, numbers = np.random.default_rng(0), np.repeat(np.arange(300), 4)
    x = random.normal(size=(300, 3))[numbers] + random.normal(0, 0.01, (1200, 3))
    noise = ev.Events(x, (random.random(300) < 0.5)[numbers], np.ones(1200), tuple("abc"), numbers)
    comparison = ev.compare(noise, [ev.Neighbours(neighbours=3)])
    assert comparison.findings(learning_curve=True).learning_curve.test[-1][0] > 0.35
    assert "up to 2.0 times too small" in str(comparison)


def test_all_folds_have_the_prior_of_the_whole_sample(toy):
    events = toy(3000)
    runs = np.arange(3000) % 4 + events.y  # Half of a class in one fold, and not the same one.
    model = ev.Folded(ev.Classifier("fisher")).fit(events.x, events.y, event=runs)
    means = [member.scores(events.x).mean() for member in model.trained]
    assert means == pytest.approx([events.y.mean()] * 3, abs=0.02)


@pytest.mark.parametrize("inputs", [["pt", *FORMULAS], FORMULAS])
def test_a_shift_reaches_the_formulas_of_its_column(inputs, frame):
    frame.assign(pt=1.2 * frame.pt.astype(float)).to_parquet("shifted.parquet")
    options = {"label": "y", "inputs": inputs, "event": "entry", "select": "eta > -1"}
    events, shifted = (ev.read_events(f, **options) for f in ("in.parquet", "shifted.parquet"))
    comparison = ev.compare(events, ["logistic"])
    [found] = comparison.findings(shifts=[("pt", 1.2, 0)]).shifts.values()

    model, rows = comparison.entries["logistic"].model.trained[0], events.numbers % 3 == 0
    old, new = (ev.Scores(model.scores(one.x[rows]), one.y[rows]) for one in (events, shifted))
    gain = new.passing(old.cut(0.9))[0] - old.passing(old.cut(0.9))[0]
    assert found["signal efficiency"].value == pytest.approx(gain.value) and gain.value > 0

    frame[1:].to_parquet("in.parquet")
    with pytest.raises(na.InputError, match="differ from their files"):
        comparison.findings(shifts=[("pt", 1.2, 0)])


def test_an_array_cannot_be_shifted_apart_from_its_formulas(frame):
    x = frame[["pt"]].assign(**{"log(pt)": np.log(frame.pt)})
    model = ev.Classifier("logistic").fit(x, frame.y)
    with pytest.raises(na.InputError, match=r"must also change log\(pt\)"):
        ev.shift_effect(model, x, frame.y, input="pt", scale=1.2)
