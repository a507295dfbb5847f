import re
import runpy
import sys
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[2] / "examples" / "events"

pytestmark = pytest.mark.slow


@pytest.fixture
def run(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(FOLDER)

    def example(name, *words):
        monkeypatch.setattr(sys, "argv", [name, *words])
        return runpy.run_path(FOLDER / name)

    return example


@pytest.fixture
def with_data(outside_data, monkeypatch):
    monkeypatch.setenv("NOANSATZ_DATA", str(outside_data.resolve()))


def test_pugh(with_data, run, capsys):
    run("pugh.py", "--every", "33")
    printed = capsys.readouterr().out
    assert re.search("best width .*no difference is shown", printed)
    assert re.search("10,000 events.*better", printed)


def test_magic(with_data, run):
    assert run("magic.py")["comparison"].ranking[0] == "blend"


def test_trigger(run):
    found = run("trigger.py")
    assert found["gain"].interval(0.999)[0] > 0
    assert found["background"].value == pytest.approx(0.01, abs=0.0025)


def test_ccd_position(run):
    errors = {name: error.value for name, error in run("ccd_position.py")["errors"].items()}
    assert errors["network"] < errors["corrected"] < errors["centre of mass"]


def test_ccd_pileup(run):
    found = run("ccd_pileup.py")
    learnt = found["Scores"](found["scores"], found["test_y"]).rejection(found["kept"].value)
    assert learnt.interval(0.999)[0] > 1 - found["missed"].value
