"""The files that users have must keep opening. `kept/make.py` wrote these."""

import json
from pathlib import Path

import pytest

import noansatz as na
from noansatz.output.saving import archive
from noansatz.output.saving.classes import field_names, stored_class

KEPT = Path(__file__).parent / "kept"


@pytest.mark.parametrize("path", sorted(KEPT.glob("*/*.fit")), ids=lambda path: path.stem)
def test_files_of_every_version_still_open(path):
    expected = json.loads(path.with_name("expected.json").read_text())[path.stem]
    fit = na.load(path)
    estimate = fit[fit.functions[-1]].at(expected["x"])
    assert estimate.value == pytest.approx(expected["value"], rel=1e-8)
    assert estimate.std == pytest.approx(expected["error"], rel=1e-6)
    assert fit.chi2 == pytest.approx(expected["chi2"], rel=1e-5)


def test_stored_classes_and_fields_keep_their_names():
    pinned = json.loads((KEPT / f"version-{archive.FORMAT_VERSION}" / "fields.json").read_text())
    assert {name: field_names(stored_class(name)) for name in pinned} == pinned
