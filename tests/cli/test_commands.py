import json
import subprocess
import sys

import numpy as np
import pytest

import noansatz as na
from noansatz.cli.main import main

X = np.linspace(0.2, 3, 15)
Y = np.exp(-X) + np.random.default_rng(0).normal(0, 0.02, 15)
QUICK = "--set samples=200 --workers 1"


@pytest.fixture(scope="module")
def fit():
    data = na.Data(X, Y, 0.02)
    return na.fit(data, fix={0: 1}, seed=3, method=na.Posterior(samples=200), workers=1)


@pytest.fixture
def run(fit, tmp_path, monkeypatch, capsys):
    """Runs a command in a folder that holds table.csv and a.fit."""
    monkeypatch.chdir(tmp_path)
    np.savetxt(
        "table.csv", np.c_[X, Y, 0 * X + 0.02], delimiter=",", header="x,y,error", comments=""
    )
    fit.save("a.fit")
    return lambda line: (main(line.split()), *capsys.readouterr())


def test_fit_gives_what_python_gives_and_fills_the_folder(run, fit, tmp_path):
    status, out, _ = run(line := f"fit table.csv --fix 0=1 --seed 3 {QUICK} --out out/new --json")
    facts = json.loads(out)
    assert (status, facts["points"], facts["chi2"]) == (0, 15, pytest.approx(fit.chi2))
    written = {path.name for path in (tmp_path / "out" / "new").iterdir()}
    assert written == {"result.fit", "curve.csv", "plot.pdf", "report.html"}
    assert na.load("out/new/result.fit").origin.command == f"noansatz {line}"
    assert run("eval out/new --at 1") == run("eval out/new/result.fit --at 1")
    assert f"noansatz {line}" in (tmp_path / "out/new/report.html").read_text()


def test_the_options_of_the_function_reach_it(run, monkeypatch, fit):
    given = {}
    monkeypatch.setattr("noansatz.api.fitting.fit", lambda _, **o: given.update(o) or fit)
    options = "--positive --domain -1e-3 inf --x-scale linear --factor 1/(1+x)^2 --fix -1e-3=2"
    assert run(f"fit table.csv {options} --method evidence --set hidden=[1,2]")[1] == f"{fit}\n"
    assert given.pop("factor")(1.0).value == 0.25
    assert tuple(given.pop("method").hidden) == (1, 2)
    assert given == {
        "positive": True,
        "domain": [-1e-3, np.inf],
        "x_scale": "linear",
        "fix": {(-1e-3,): 2},
        "seed": 0,
    }


def test_a_cluster_and_a_checkpoint_change_nothing(run, fit, tmp_path):
    distributed = pytest.importorskip("distributed")
    line = f"fit table.csv --fix 0=1 --seed 3 {QUICK} --json --checkpoint kept"
    local = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=1, processes=False, **local) as cluster:
        remote = json.loads(run(f"{line} --scheduler {cluster.scheduler_address}")[1])
        assert cluster.scheduler.n_tasks > 0
    assert any((tmp_path / "kept").iterdir())
    assert remote == json.loads(run(line)[1])
    assert remote["chi2"] == pytest.approx(fit.chi2)


def test_eval_prints_a_table_and_tells_of_extrapolation(run, fit):
    status, out, err = run("eval a.fit --at 1 2.5 9")
    header, *rows = out.splitlines()
    x = [1, 2.5, 9]
    assert (status, header) == (0, "x,value,error")
    assert np.array_equal(np.loadtxt(rows, delimiter=","), np.c_[x, fit(x), fit.std(x)])
    assert "extrapolated beyond the data at 1 of 3 points" in err
    _, out, err = run("eval a.fit --at 0 1 --derivative 1 --covariance --json")
    assert np.allclose(json.loads(out)["covariance"], fit.derivative().covariance([0, 1]))
    assert err == ""


def test_export_goes_by_suffix(run, tmp_path):
    assert json.loads(run("export a.fit a.h --name gmn --range 0 7 --json")[1])["file"] == "a.h"
    assert "gmn_max = 7.0;" in (tmp_path / "a.h").read_text()
    assert run("export a.fit a.json --at 1 2")[0] == run("export a.fit a.svg --function f")[0] == 0
    assert json.loads((tmp_path / "a.json").read_text())["x"] == [1, 2]
    assert "<svg" in (tmp_path / "a.svg").read_text()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit nothing.csv", "nothing.csv"),
        ("fit table.csv ./table.csv", "would count twice"),
        ("fit table.csv --fix 0", "write X=VALUE"),
        ("fit table.csv --fix 0=1 --fix 0=2", "two different values"),
        ("fit table.csv --method evidense", "Did you mean 'evidence'"),
        ("fit table.csv --set sample=3", "Did you mean 'samples'"),
        ("fit table.csv --set samples=many", "whole number"),
        ("fit table.csv --factor 2x", "is no formula"),
        ("fit table.csv --out table.csv", "cannot make the folder"),
        ("eval table.csv --at 1", "not a saved fit"),
        ("eval a.fit", "--at"),
        ("eval a.fit --at nan", "must be finite"),
        ("eval a.fit --at 1,2", "write --at 1 2"),
        ("eval a.fit --at 1 --function g", "unknown function 'g'"),
        ("export a.fit a.docx", "unknown kind of export"),
        ("export a.fit a.png --name n", "--name does not apply"),
        ("run nothing.toml", "cannot read"),
        ("fit table.csv --methd gaussian", "did you mean --method?); see noansatz fit --help"),
        ("fits", "invalid choice"),
    ],
)
def test_bad_input_gets_one_message_and_status_2(run, line, message):
    status, out, err = run(line)
    assert (status, out, err.count("\n")) == (2, "", 1)
    assert message in err


def test_no_command_overwrites_its_input(run, tmp_path):
    table = (tmp_path / "table.csv").rename("curve.csv")
    (tmp_path / "link.json").symlink_to("a.fit")
    (tmp_path / "card.toml").write_text("[[data]]\nfile = 'curve.csv'")
    before = table.read_bytes()
    for line in ("fit curve.csv --out .", "run card.toml --out .", "export a.fit link.json"):
        status, _, err = run(line)
        assert status == 2 and "is an input" in err
    assert table.read_bytes() == before


@pytest.mark.parametrize(
    ("words", "unwanted"),
    [
        (["--help"], {"numpy", "numba", "matplotlib"}),
        (["eval", "{}/a.fit", "--at", "1"], {"scipy", "numba", "matplotlib", "tqdm"}),
    ],
)
def test_commands_import_only_what_they_need(run, tmp_path, monkeypatch, request, words, unwanted):
    monkeypatch.chdir(request.config.invocation_params.dir)
    command = [sys.executable, "-X", "importtime", "-m", "noansatz"]
    command += [word.format(tmp_path) for word in words]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "argparse" in imported and not imported & unwanted
