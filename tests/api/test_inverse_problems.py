import runpy
from pathlib import Path

import pytest

import noansatz as na

PROBLEMS = runpy.run_path(Path(__file__).parents[2] / "benchmarks/inverse_problems.py")


@pytest.fixture
def bcdms(outside_data):
    return PROBLEMS["bcdms"](outside_data / "partons/fk/bcdms_t3")


@pytest.mark.parametrize("method", ["posterior", "gaussian", "replicas"])
def test_the_real_bcdms_data_are_described(bcdms, method):
    assert na.fit(bcdms.observation, method=method).chi2 / len(bcdms.observation.data) <= 0.68


@pytest.mark.slow
@pytest.mark.parametrize("name", ["deconvolution", "laplace_transform", "bcdms"])
def test_the_posterior_covers_the_truth(request, name):
    problem = request.getfixturevalue(name) if name == "bcdms" else PROBLEMS[name]()
    outcome = na.closure(problem.observation, problem.truth, at=problem.seen, trials=40)
    assert outcome["f"].coverage95.value >= 0.9
