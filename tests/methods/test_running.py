import json
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from functools import partial
from operator import truediv

import numpy as np
import pytest
from threadpoolctl import threadpool_info

import noansatz as na
from noansatz.cli.main import main
from noansatz.methods import archive
from noansatz.methods.checkpoints import Checkpoint
from noansatz.methods.running import Runner, stream

SETUP = """
import numpy as np
import noansatz as na
x = np.linspace(0, 3, 30)
data = na.Data(x, np.sin(x) + 0.05 * np.random.default_rng(0).standard_normal(30), error=0.05)
replicas = na.Replicas(count=160, hidden=(4,))
"""
_shared = {}
exec(SETUP, _shared)
X, DATA, REPLICAS = _shared["x"], _shared["data"], _shared["replicas"]
METHODS = [REPLICAS, na.Gaussian(), na.Posterior(), na.Evidence(hidden=(1, 2), starts=32)]


@pytest.fixture(scope="module")
def alone():
    return {m.name: na.fit(DATA, method=m, workers=1).samples(X) for m in METHODS}


def finished(folder):
    return len(list(folder.glob("*.npz")))


def wait_for(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


@pytest.mark.parametrize("method", METHODS, ids=lambda method: method.name)
def test_two_workers_and_a_resumed_run_give_the_same(method, alone, tmp_path):
    fit = na.fit(DATA, method=method, workers=2, checkpoint=tmp_path)
    np.testing.assert_array_equal(fit.samples(X), alone[method.name])
    files = sorted(tmp_path.glob("*.npz"))
    files[-1].write_bytes(files[-1].read_bytes()[:100])
    for path in files[1:-1:2]:
        path.unlink()
    resumed = na.fit(DATA, method=method, checkpoint=tmp_path)
    np.testing.assert_array_equal(resumed.samples(X), alone[method.name])


def test_a_run_killed_at_forty_percent_resumes(alone, tmp_path):
    program = SETUP + f"na.fit(data, method=replicas, workers=1, checkpoint={str(tmp_path)!r})"
    with subprocess.Popen([sys.executable, "-c", program]) as run:
        wait_for(lambda: finished(tmp_path) >= 9 or run.poll() is not None)
        run.kill()
    kept = {path: path.stat().st_mtime_ns for path in tmp_path.glob("*.npz")}
    assert 9 <= len(kept) < 21
    fit = na.fit(DATA, method=REPLICAS, checkpoint=tmp_path)
    np.testing.assert_array_equal(fit.samples(X), alone["replicas"])
    assert all(path.stat().st_mtime_ns == written for path, written in kept.items())


def test_a_dask_cluster_gives_the_same_though_a_worker_is_killed(alone, tmp_path, capsys):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "local_directory": tmp_path / "dask"}
    with (
        distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        distributed.Client(cluster) as client,
        ThreadPoolExecutor(1) as background,
    ):
        workers = list(client.run(os.getpid).values())
        assert os.getpid() not in workers
        folder = tmp_path / "run"
        run = background.submit(na.fit, DATA, method=REPLICAS, executor=client, checkpoint=folder)
        wait_for(lambda: finished(folder) >= 5 or run.done())
        os.kill(workers[0], signal.SIGKILL)
        assert finished(folder) < 21
        np.testing.assert_array_equal(run.result().samples(X), alone["replicas"])
        for method in METHODS[1:]:
            fit = na.fit(DATA, method=method, executor=client.get_executor())
            np.testing.assert_array_equal(fit.samples(X), alone[method.name])
        trials = [
            na.closure(DATA, lambda x: np.sin(x), method="gaussian", trials=3, executor=executor)
            for executor in (client, None)
        ]
        np.testing.assert_array_equal(trials[0]["f"].mean, trials[1]["f"].mean)
        np.savetxt(table := tmp_path / "table.txt", np.transpose([X, DATA.y, DATA.error]))
        with distributed.get_task_stream(client) as tasks:
            assert (
                main(["fit", str(table), "--json", "--scheduler", cluster.scheduler_address]) == 0
            )
        assert tasks.data
        assert json.loads(capsys.readouterr().out)["chi2"] == na.fit(DATA, workers=1).chi2


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_fork_after_a_fit_and_fits_from_two_threads(alone):
    with ProcessPoolExecutor(2, multiprocessing.get_context("fork")) as pool:
        fit = na.fit(DATA, method=REPLICAS, executor=pool)
    np.testing.assert_array_equal(fit.samples(X), alone["replicas"])
    before = blas_threads()
    with ThreadPoolExecutor(2) as threads:
        for fit in threads.map(lambda method: na.fit(DATA, method=method), METHODS[:2]):
            np.testing.assert_array_equal(fit.samples(X), alone[fit.method.name])
    assert blas_threads() == before


def test_workers_serve_a_thread_that_outlives_the_main_one():
    script = (
        "import threading, scipy.linalg, threadpoolctl\n"
        "from noansatz.methods.running import Runner\n"
        "def work():\n"
        "    threading.main_thread().join()\n"
        "    print(Runner(2).map(abs, [-1, 2]))\n"
        "threading.Thread(target=work).start()"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[1, 2]\n"


def test_threads_are_used_again_and_do_not_outlast_a_fork():
    def helpers():
        return {thread for thread in threading.enumerate() if thread.name == "noansatz"}

    Runner(3).map(abs, range(9))
    first = helpers()
    Runner(2).map(abs, range(9))
    assert first
    assert helpers() == first
    with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
        assert pool.submit(Runner(2).map, abs, [-1, 2]).result(timeout=20) == [1, 2]
    assert not helpers()


def blas_threads(_=None):
    return {one["num_threads"] for one in threadpool_info() if one["user_api"] == "blas"}


@pytest.mark.parametrize("workers", [1, 2])
def test_tasks_get_one_blas_thread(workers):
    assert Runner(workers).map(blas_threads, range(3)) == [{1}] * 3


@pytest.mark.parametrize("where", [{"workers": 1}, {"workers": 3}, {"executor": True}])
def test_jobs_go_in_stages_and_a_failure_ends_the_run(where):
    def job(count):
        squares = yield [partial(pow, k, 2) for k in range(count)]
        return (yield [partial(truediv, 60, sum(squares))])

    with ThreadPoolExecutor(2) as pool:
        runner = Runner(executor=pool) if "executor" in where else Runner(**where)
        assert runner.run([job(5), job(2), job(3)], 13) == [[2], [60], [12]]
        assert runner.map(abs, []) == []
        with pytest.raises(ZeroDivisionError):
            runner.run([job(5), job(1), job(3)], 12)


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"seed": 1}, "seed"),
        ({"method": na.Gaussian("rbf")}, "method"),
        ({"fix": {0: 0}}, "data"),
        ({"data": DATA.changed(y=DATA.y + 1e-9)}, "data"),
    ],
)
def test_a_checkpoint_from_other_inputs_is_refused(tmp_path, change, named):
    inputs = {"data": DATA, "method": "gaussian", "checkpoint": tmp_path}
    na.fit(**inputs)
    with pytest.raises(na.InputError, match=rf"other inputs \({named}\)"):
        na.fit(**inputs | change)


def test_a_closure_test_resumes(tmp_path):
    options = {"method": "gaussian", "trials": 4, "checkpoint": tmp_path}
    first = na.closure(DATA, **options)
    (tmp_path / "trials" / "0-2.npz").unlink()
    np.testing.assert_array_equal(na.closure(DATA, **options)["f"].mean, first["f"].mean)
    with pytest.raises(na.InputError, match="other inputs"):
        na.closure(DATA, np.sin, **options)


def test_a_folder_with_other_files_is_refused(tmp_path):
    (tmp_path / "thesis.tex").touch()
    for path in (tmp_path, tmp_path / "thesis.tex"):
        with pytest.raises(na.InputError, match="checkpoint"):
            Checkpoint(path)


def test_the_archive_keeps_generators_and_refuses_foreign_objects(tmp_path):
    random = stream(1, 2)
    archive.write(tmp_path / "a.npz", {1: (random, np.float32(2), [np.inf, None])})
    generator, number, rest = archive.read(tmp_path / "a.npz")[1]
    assert (generator.random(), number.dtype, rest) == (random.random(), "f4", [np.inf, None])
    with pytest.raises(na.InputError, match="keeps no checkpoints"):
        archive.write(tmp_path / "b.npz", print)
