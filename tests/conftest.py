import os
from pathlib import Path

import pytest

os.environ.setdefault("MPLBACKEND", "Agg")


@pytest.fixture(scope="session")
def outside_data():
    """The folder of other people's data files, which are not part of the project."""
    folder = Path(os.environ.get("NOANSATZ_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("no outside data: set NOANSATZ_DATA to their folder")
    return folder
