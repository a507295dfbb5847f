"""A full disk, a closed pipe, Ctrl-C, and an installation that cannot be written to."""

import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import noansatz as na

PROGRAM = [sys.executable, "-m", "noansatz"]
X = np.linspace(0, 5, 30)
Y = np.random.default_rng(0).normal(np.sin(X), 0.1)

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="uses Linux's devices and signals")


@pytest.fixture
def table(tmp_path):
    np.savetxt(tmp_path / "table.txt", np.column_stack([X, Y, 0.1 + 0 * X]))
    return tmp_path / "table.txt"


def test_a_full_disk_under_standard_output_gets_one_message(table):
    with open("/dev/full", "w") as full:
        done = subprocess.run([*PROGRAM, "show", table], stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (1, b"noansatz: No space left on device\n")


@pytest.mark.parametrize(
    ("options", "file"),
    [
        (["fit", "--out", "out"], "out/report.html"),
        (["closure", "--trials", "2", "--plot", "closure.png"], "closure.png"),
    ],
)
def test_files_are_written_after_the_reader_of_the_output_has_left(table, options, file):
    reader, writer = os.pipe()
    os.close(reader)
    line = [sys.executable, "-u", "-m", "noansatz", *options, table, "--method", "gaussian"]
    done = subprocess.run(line, stdout=writer, stderr=subprocess.PIPE, cwd=table.parent)
    os.close(writer)
    assert not done.stderr and (table.parent / file).stat().st_size


def test_ctrl_c_ends_a_fit_quietly(table, tmp_path):
    started = "import sys, noansatz.methods.posterior.solving as s, noansatz.cli.main as m;"
    started += "old = s.sample; s.sample = lambda *a: print(flush=True) or old(*a);"
    endless = ["--set", "samples=20000", "--set", "effective_samples=10000"]
    line = [sys.executable, "-c", started + "sys.exit(m.main())", "fit", table, *endless]
    with subprocess.Popen(
        [*line, "--out", tmp_path / "out"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as running:
        running.stdout.readline()
        running.send_signal(signal.SIGINT)
        assert (running.stderr.read(), running.wait()) == (b"noansatz: interrupted\n", 130)
    assert not list(tmp_path.glob("out/*"))


@pytest.mark.slow
def test_a_fit_needs_nowhere_to_keep_its_kernels(table, tmp_path):
    """Files in place of the caches' folders stop even root from writing."""
    package, caches = tmp_path / "noansatz", shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(na.__file__).parent, package, ignore=caches)
    for marker in package.rglob("__init__.py"):
        (marker.parent / "__pycache__").touch()
    nowhere = dict.fromkeys(["HOME", "XDG_CACHE_HOME", "XDG_CONFIG_HOME"], "/dev/null")
    environment = os.environ | nowhere | {"PYTHONPATH": str(tmp_path)}
    done = subprocess.run([*PROGRAM, "fit", table], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "No warnings" in done.stdout
