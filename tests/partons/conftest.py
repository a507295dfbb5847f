import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

from noansatz import partons

EXAMPLES = Path(__file__).parents[2] / "examples" / "partons"


@pytest.fixture(scope="session")
def toy():
    return SimpleNamespace(**runpy.run_path(str(EXAMPLES / "toy.py")))


@pytest.fixture(scope="session")
def truth(toy):
    return toy.LesHouches()


@pytest.fixture(scope="session")
def toy_fit(toy, truth):
    method = partons.replicas(count=40)
    return partons.fit(toy.toy_data(), method=method, positive=["g", "ubar"], reference=truth)


@pytest.fixture(scope="session")
def real(outside_data):
    pytest.importorskip("pineappl")
    return outside_data / "partons"


@pytest.fixture(scope="session")
def nnpdf(real):
    return partons.read_lhapdf(real / "lhapdf" / "NNPDF40_nnlo_as_01180")


@pytest.fixture
def dis_card(real, monkeypatch):
    monkeypatch.setenv("NOANSATZ_DATA", str(real.parent.resolve()))
    return str(EXAMPLES / "dis.toml")
