"""What a user can count on from `import noansatz`."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import noansatz as na


def test_the_reference_lists_every_public_name():
    reference = (Path(__file__).parents[1] / "docs" / "reference.md").read_text("utf8")
    assert set(re.findall(r"noansatz\.(\w+)", reference)) == set(na.__all__)
    assert all(hasattr(na, name) for name in na.__all__)


@pytest.mark.parametrize("arguments", [["-c", "import noansatz"], ["-m", "noansatz", "--help"]])
def test_starting_imports_nothing_slow(arguments):
    line = [sys.executable, "-X", "importtime", *arguments]
    imports = subprocess.run(line, capture_output=True, text=True, check=True).stderr
    assert "noansatz" in imports
    assert not re.findall(r"\| +(numba|matplotlib|pandas|sklearn)$", imports, re.MULTILINE)
