"""The public event samples, split as the measured figures use them."""

import os
from pathlib import Path
from typing import NamedTuple

import numpy as np

FOLDER = Path(os.environ.get("NOANSATZ_DATA", "../shared/data")) / "events"


class Sample(NamedTuple):
    x: np.ndarray
    y: np.ndarray
    w: np.ndarray


def halves(x, y, w=None, seed=0):
    """The training half and the test half."""
    w = np.ones(len(y)) if w is None else w
    order = np.random.default_rng(seed).permutation(len(y))
    return [Sample(x[rows], y[rows], w[rows]) for rows in np.split(order, [len(y) // 2])]


def magic(seed=0):
    cells = np.loadtxt(FOLDER / "magic/magic04.data", delimiter=",", dtype=str)
    return halves(cells[:, :10].astype(float), cells[:, 10] == "g", seed=seed)


def susy(seed=0):
    names = [FOLDER / "susy" / name for name in ("susy_10Kn_train", "susy_100Kn_test")]
    x = np.vstack([np.loadtxt(f"{name}.csv", delimiter=",") for name in names])
    y = np.concatenate([np.loadtxt(f"{name}_label.csv") for name in names])
    return halves(x, y > 0, seed=seed)


def atlas(seed=0):
    files = [FOLDER / f"higgsml/train_sml_{name}.csv" for name in ("sig", "bg")]
    cells = np.vstack([np.loadtxt(file, delimiter=",", dtype=str, skiprows=1) for file in files])
    x, y, w = cells[:, 1:31].astype(float), cells[:, 32] == "s", cells[:, 34].astype(float)
    return halves(x, y, w, seed)


def _branches(file, tree, names):
    import uproot

    arrays = uproot.open(FOLDER / "tmva" / file)[tree].arrays(names, library="np")
    return np.column_stack([arrays[name] for name in names]).astype(float)


def tmva_classes(seed=0):
    names = ["var1", "var2", "var3", "var4"]
    signal = _branches("tmva_class_example.root", "TreeS", names)
    background = _branches("tmva_class_example.root", "TreeB", [*names, "weight"])
    x, w = np.vstack([signal, background[:, :4]]), np.r_[np.ones(len(signal)), background[:, 4]]
    return halves(x, np.arange(len(x)) < len(signal), w, seed)


def tmva_regression(seed=0):
    table = _branches("tmva_reg_example.root", "TreeR", ["var1", "var2", "fvalue"])
    return halves(table[:, :2], table[:, 2], seed=seed)
