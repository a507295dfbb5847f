"""EKO compiles for some twenty minutes. With NUMBA_DISABLE_JIT=1 these tests take three."""

from pathlib import Path

import numpy as np
import pytest

from noansatz import partons
from noansatz.partons.basis import PDG_IDS
from noansatz.partons.evolution import evolved, nodes_of
from noansatz.partons.lhapdf import Block, write_set

pytestmark = pytest.mark.slow


def test_the_les_houches_benchmark_at_leading_order(truth, tmp_path):
    """Table 2 of hep-ph/0204316, with variable flavours: α_s(2 GeV²) = 0.35, evolved to 100 GeV."""
    pytest.importorskip("eko")
    masses, start = (2**0.5, 4.5, 175), 2**0.5
    theory = partons.Theory(
        order=0,
        alpha_s=0.122306,
        z_mass=100,
        masses=masses,
        nodes=24,
        lowest_x=1e-3,
        scales=4,
        highest_scale=100,
    )
    x = nodes_of(theory)
    values = np.transpose([truth.xf(name, x, start) for name in partons.FLAVOURS])[None, :, None]
    block = Block(x, np.array([start]), [PDG_IDS[name] for name in partons.FLAVOURS], values)
    blocks, info = evolved(block, theory)
    write_set(tmp_path / "toy", blocks, theory.lhapdf_info | info)
    found = partons.read_lhapdf(tmp_path / "toy")
    assert info["AlphaS_Vals"][0] == pytest.approx(0.35, rel=1e-4)
    assert found.xf("u", 0.1, 100) - found.xf("ubar", 0.1, 100) == pytest.approx(0.57166, rel=3e-3)
    assert found.xf("g", 0.1, 100) == pytest.approx(0.84358, rel=3e-3)


def test_a_table_predicts_what_its_grid_does(real, nnpdf, tmp_path):
    pytest.importorskip("pineko")
    from noansatz.partons.table_files import read_grid

    grid = read_grid(Path(real, "fk/grids/HERA_NC_318GEV_EM_SIGMARED.pineappl.lz4"))
    grid.delete_bins(np.flatnonzero(np.array(grid.bin_limits())[:, 0, 0] != 300).tolist())
    grid.optimize()
    grid.write_lz4(str(tmp_path / "grid.pineappl.lz4"))
    theory = partons.Theory(nodes=20, lowest_x=5e-4)
    table = partons.make_table(tmp_path / "grid.pineappl.lz4", tmp_path / "fk.pineappl.lz4", theory)
    scales, couplings = (np.array(nnpdf.info[key], float) for key in ("AlphaS_Qs", "AlphaS_Vals"))
    direct = grid.convolve(
        grid.convolutions,
        [lambda pid, x, q2: float(nnpdf.xf(pid, x, q2**0.5))],
        lambda q2: np.interp(np.log(q2) / 2, np.log(scales), couplings),
    )
    np.testing.assert_allclose(table.predict(nnpdf), direct, rtol=0.01)
