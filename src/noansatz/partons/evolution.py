"""QCD evolution, all of it done by EKO and pineko."""

import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from noansatz.data.arrays import Array
from noansatz.data.errors import InputError
from noansatz.data.extras import optional
from noansatz.data.paths import as_path
from noansatz.output.files import FilePath, protect_inputs, replacing
from noansatz.partons.basis import USUAL_SCALE
from noansatz.partons.lhapdf import Block
from noansatz.partons.table_files import is_fk_table, read_grid, read_table
from noansatz.partons.tables import Table
from noansatz.partons.theory import Theory

_IDS = (-5, -4, -3, -2, -1, 21, 1, 2, 3, 4, 5)
_ALPHA_QED = 0.007496252
_FINER = 3


def _module(name: str) -> Any:
    package = name.partition(".")[0].removesuffix("box")
    optional(package, "evolution", "QCD evolution")
    return optional(name, "evolution", "QCD evolution")


def nodes_of(theory: Theory, finer: int = 1) -> Array:
    return _module("eko.interpolation").lambertgrid(finer * theory.nodes, theory.lowest_x)


@contextmanager
def _operator(theory: Theory, start: float, targets: Sequence[tuple[float, int]]) -> Iterator[Any]:
    """EKO's operator from four flavours at `start` to each (scale, number of flavours)."""
    if not theory.masses[0] <= start < theory.bottom_scale:
        raise InputError(
            f"evolution starts at {start:g} GeV: that must be between charm and bottom"
        )
    eko, cards = _module("eko"), _module("ekobox.cards")
    physics = cards.example.raw_theory() | {
        "order": [theory.order + 1, 0],
        "matching_order": [theory.order, 0],
        "couplings": {"alphas": theory.alpha_s, "alphaem": _ALPHA_QED, "ref": (theory.z_mass, 5)},
        "heavy": {
            "masses": [[mass, np.nan] for mass in theory.masses],
            "masses_scheme": "POLE",
            "matching_ratios": [1.0, theory.bottom_threshold, np.inf],
        },
    }
    numerics = cards.example.raw_operator()
    method = {
        "evolution_method": "truncated",
        "ev_op_iterations": 1,
        "inversion_method": "expanded",
    }
    numerics |= {
        "init": (start, 4),
        "mugrid": [(float(scale), flavours) for scale, flavours in targets],
        "xgrid": nodes_of(theory).tolist(),
        "configs": numerics["configs"] | method,
    }
    with TemporaryDirectory() as folder:
        path = Path(folder, "operator.tar")
        physics = cards.runcards.TheoryCard.from_dict(physics)
        eko.solve(physics, cards.runcards.OperatorCard.from_dict(numerics), path)
        with eko.EKO.read(path) as operator:
            yield operator


def make_table(
    grid: FilePath, out: FilePath, theory: Theory | None = None, scale: float = USUAL_SCALE
) -> Table:
    """Evolve a PineAPPL grid into an FK table at `scale`, and write that to `out`."""
    theory, source = theory or Theory(), read_grid(as_path(grid))
    protect_inputs([grid], [out])
    if is_fk_table(source):
        raise InputError(f"{grid} is an FK table already")
    pineko, orders = _module("pineko.evolve"), theory.order + 1
    needed = source.evolve_info(
        _module("pineappl").boc.Order.create_mask(source.orders(), orders, 1, True)
    )
    if needed.x1.min() < theory.lowest_x * (1 - 1e-9):
        raise InputError(f"{grid} reaches x = {needed.x1.min():.3g}; lower the theory's lowest_x")
    targets = [(q, 4 + int(q >= theory.bottom_scale)) for q in np.sqrt(needed.fac1)]
    card = {"FNS": "ZM-VFNS", "Q0": scale, "nf0": 4, "MaxNfPdf": 5}
    card |= dict(zip(("mc", "mb", "mt"), theory.masses, strict=True))
    card |= {"kcThr": 1.0, "kbThr": theory.bottom_threshold, "ktThr": 1.0}
    with replacing(out) as stream, TemporaryDirectory() as folder:
        path = Path(folder, "table.pineappl.lz4")
        with _operator(theory, scale, targets) as operator, redirect_stdout(io.StringIO()):
            operators = [operator] * len(source.convolutions)
            pineko.evolve_grid(source, operators, path, orders, 1, 1.0, 1.0, 1.0, card, "Nf4Ind")
        stream.write(path.read_bytes())
    return read_table(out)


def evolved(start: Block, theory: Theory) -> tuple[list[Block], dict[str, Any]]:
    """The blocks of four and five flavours, and their coupling, from one scale on EKO's nodes."""
    lowest, bottom = float(start.scales[0]), theory.bottom_scale
    if theory.highest_scale <= bottom:
        raise InputError(f"the highest scale must be above the bottom threshold, {bottom:g} GeV")
    below = max(theory.scales // 4, 2)
    knots = {
        4: _spaced(lowest, bottom, below),
        5: _spaced(bottom, theory.highest_scale, theory.scales - below),
    }
    targets = [(scale, flavours) for flavours, scales in knots.items() for scale in scales]
    apply, ids = _module("ekobox.apply"), list(_module("eko.basis_rotation").flavor_basis_pids)
    inputs = np.zeros((len(start.values), len(ids), len(start.x)))
    inputs[:, [ids.index(one) for one in start.ids]] = (
        start.values[:, :, 0].swapaxes(1, 2) / start.x
    )
    x = nodes_of(theory, _FINER)
    with _operator(theory, lowest, targets) as operator:
        found = apply.rotate_result(operator, apply.apply_grids(operator, inputs)[0], ids, x)
        running = _module("eko.runner.commons").couplings(
            operator.theory_card, operator.operator_card
        )
    blocks = []
    for flavours, scales in knots.items():
        values = np.array(
            [[found[key][one] for one in _IDS] for key in sorted(found) if key[1] == flavours]
        )
        blocks.append(Block(x, scales, _IDS, (values * x).transpose(2, 3, 0, 1)))
    return blocks, {
        "AlphaS_Type": "ipol",
        "AlphaS_Qs": [float(scale) for scale, _ in targets],
        "AlphaS_Vals": [float(4 * np.pi * running.a_s(q**2, nf_to=n)) for q, n in targets],
    }


def _spaced(low: float, high: float, count: int) -> Array:
    """Even in ln ln(Q / 0.25 GeV), as evolution is."""
    knots = 0.25 * np.exp(np.geomspace(np.log(low / 0.25), np.log(high / 0.25), count))
    return np.r_[low, knots[1:-1], high]
