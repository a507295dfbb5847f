"""A fit as an LHAPDF set."""

from typing import TYPE_CHECKING

import numpy as np

from noansatz.data.arrays import Array
from noansatz.output.files import FilePath, make_folder
from noansatz.partons import evolution
from noansatz.partons.basis import FLAVOURS, PDG_IDS
from noansatz.partons.lhapdf import Block, require_free, write_set
from noansatz.partons.theory import Theory
from noansatz.results.states import spread_indices

if TYPE_CHECKING:
    from noansatz.partons.result import PartonFit

_MOST_MEMBERS = 1000
_KNOTS = np.r_[np.geomspace(1e-9, 0.1, 160, endpoint=False), np.linspace(0.1, 1, 91)]
# The format needs two scales.
_ONE_SCALE = np.array([1, 1 + 1e-6])


def write_lhapdf(fit: PartonFit, folder: FilePath, theory: Theory, evolve: bool) -> None:
    make_folder(require_free(folder))
    if evolve:
        start = _block(fit, evolution.nodes_of(theory), np.ones(1))
        blocks, info = evolution.evolved(start, theory)
    else:
        # Otherwise LHAPDF would invent values at other scales.
        blocks, info = [_block(fit, _KNOTS, _ONE_SCALE)], {"Extrapolator": "error"}
    write_set(folder, blocks, theory.lhapdf_info | info)


def _block(fit: PartonFit, x: Array, scales: Array) -> Block:
    values = np.stack([fit[name].samples(x) for name in FLAVOURS], axis=-1)
    chosen = values[spread_indices(len(values), min(len(values), _MOST_MEMBERS))]
    repeated = np.repeat(chosen[:, :, None], len(scales), axis=2)
    return Block(x, fit.scale * scales, [PDG_IDS[name] for name in FLAVOURS], repeated)
