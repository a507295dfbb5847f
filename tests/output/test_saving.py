import io
import json
import os
import subprocess
import sys
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
import pytest

import noansatz as na
from noansatz.output.files import replacing
from noansatz.output.saving import archive
from noansatz.output.saving.classes import instance
from noansatz.results.solution import Diagnostics


@pytest.fixture
def saved(gaussian_fit, tmp_path):
    gaussian_fit.save(tmp_path / "a.fit")
    return tmp_path / "a.fit"


def rewrite(path, change):
    with ZipFile(path) as old:
        members = {name: old.read(name) for name in old.namelist()}
    index = json.loads(members.pop("fit.json"))
    change(index, members)
    with ZipFile(path, "w", ZIP_DEFLATED) as new:
        for name, content in {"fit.json": json.dumps(index), **members}.items():
            new.writestr(name, content)


@pytest.mark.parametrize("which", ["fit", "gaussian_fit", "joint_fit"])
def test_a_saved_fit_is_the_same_fit(which, request, tmp_path):
    fit = request.getfixturevalue(which)
    fit.save(tmp_path / "a.fit")
    loaded = na.load(tmp_path / "a.fit")
    assert (str(loaded), loaded.method, loaded.seed) == (str(fit), fit.method, fit.seed)
    assert loaded.origin == fit.origin and loaded.origin.versions["numpy"] == np.__version__
    loaded.save(tmp_path / "b.fit")
    name = fit.functions[-1].name
    assert np.array_equal(
        na.load(tmp_path / "b.fit")[name].samples([1, 2]), fit[name].samples([1, 2])
    )


def test_a_reweighted_fit_keeps_its_weights(fit, tmp_path):
    weighted = fit.reweight(na.Data([1.0], [fit(1.0)], 0.02))
    weighted.save(tmp_path / "a.fit")
    assert np.array_equal(na.load(tmp_path / "a.fit").weights, weighted.weights)


def test_a_new_process_gives_identical_samples_without_numba_or_the_users_code(falling, tmp_path):
    fit = na.fit(falling, factor=lambda x: np.exp(-x / 3), workers=1)
    fit.save(tmp_path / "a.fit")
    script = (
        "import sys, noansatz as na; fit = na.load(sys.argv[1]); str(fit)\n"
        "fit.export(sys.argv[1] + '.h'); assert 'numba' not in sys.modules\n"
        "sys.stdout.buffer.write(fit.samples([0.5, 7]).tobytes())"
    )
    found = subprocess.check_output([sys.executable, "-c", script, tmp_path / "a.fit"])
    assert found == fit.samples([0.5, 7]).tobytes()


def test_a_field_added_later_gets_its_default():
    assert instance(Diagnostics, {"method": "old"}).figures == {}


def test_deep_and_shared_expressions_survive_without_their_caches(tmp_path):
    deep = shared = na.Parameter("c", (0, 1))
    for _ in range(5000):
        deep = deep * shared
    assert len(deep.nodes) == 5001
    archive.write_parts(tmp_path / "a", {"deep": deep, "odd": (np.inf, range(3), {(1, 2): None})})
    loaded, odd = archive.read_parts(tmp_path / "a", "deep", "odd")
    assert "nodes" not in vars(loaded) and len(loaded.nodes) == 5001
    assert odd == (np.inf, range(3), {(1, 2): None})


@pytest.mark.parametrize(
    "kind", ["this.Zen", "subprocess.Popen", "cli.main.InputError", "model.layout.Counter"]
)
def test_a_file_can_name_only_our_own_plain_classes(saved, kind):
    def change(index, _):
        index["nodes"][index["parts"]["method"][0]][0] = kind

    rewrite(saved, change)
    with pytest.raises(na.InputError, match="is no part of a fit"):
        na.load(saved)
    assert "this" not in sys.modules


def test_an_edited_file_is_refused_and_a_repacked_one_is_not(saved, gaussian_fit):
    rewrite(saved, lambda *_: None)
    assert na.load(saved)(1.0) == gaussian_fit(1.0)
    rewrite(saved, lambda index, _: index.update(written_by="hand"))
    with pytest.raises(na.InputError, match="changed after it was saved"):
        na.load(saved)


def test_pickled_arrays_are_refused(saved):
    content = io.BytesIO()
    np.save(content, np.array([{}]), allow_pickle=True)
    rewrite(saved, lambda _, members: members.update(dict.fromkeys(members, content.getvalue())))
    with pytest.raises(na.InputError, match="damaged"):
        na.load(saved)


def test_a_damaged_file_gets_a_message_or_is_unharmed(saved, gaussian_fit):
    whole = saved.read_bytes()
    for content in (b"", b"x,y\n1,2\n", whole[: len(whole) // 2]):
        saved.write_bytes(content)
        with pytest.raises(na.InputError, match="is damaged, or is not a saved fit"):
            na.load(saved)
    refused = 0
    for place in range(0, len(whole), len(whole) // 150):
        saved.write_bytes(whole[:place] + bytes([whole[place] ^ 0x55]) + whole[place + 1 :])
        try:
            assert na.load(saved)(1.0) == gaussian_fit(1.0)
        except na.InputError:
            refused += 1
    assert refused > 75


def test_missing_newer_and_oversized_files_get_their_messages(saved, monkeypatch):
    with pytest.raises(na.InputError, match="No such file"):
        na.load(saved.with_name("other.fit"))
    rewrite(saved, lambda index, _: index.update(version=99, written_by="9.0"))
    with pytest.raises(na.InputError, match=r"'9\.0' in format 99.*Upgrade"):
        na.load(saved)
    monkeypatch.setattr(archive, "MOST_BYTES", 1000)
    with pytest.raises(na.InputError, match="expands to"):
        na.load(saved)


@pytest.mark.parametrize("trouble", [KeyboardInterrupt(), OSError(28, "No space left on device")])
def test_a_failed_write_leaves_the_earlier_file_whole(fit, saved, monkeypatch, trouble):
    def fail(_):
        raise trouble

    before = saved.read_bytes()
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises((KeyboardInterrupt, na.InputError)):
        fit.save(saved)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_writing_keeps_links_and_permissions(saved):
    saved.chmod(0o600)
    (link := saved.with_name("link")).symlink_to(saved)
    with replacing(link) as stream:
        stream.write(b"new")
    assert (saved.read_bytes(), saved.stat().st_mode & 0o777) == (b"new", 0o600)
