import pytest

from noansatz import nucleon


@pytest.fixture(scope="session")
def ff():
    return nucleon.form_factors()
