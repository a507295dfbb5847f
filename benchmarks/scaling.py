"""The default fit from 5,000 to 500,000 points, beside Gaussian processes."""

from functools import partial

import numpy as np

from benchmarks.features import fitting, measure, show

SIZES = (5_000, 50_000, 500_000)
DATA_SETS = 9


def main():
    print(f"{'points':36}", *(f"{size:19,}" for size in SIZES))
    for kind in ("errors", "no errors"):
        cases = (partial(fitting, "posterior", kind, seed=seed) for seed in range(DATA_SETS))
        found = [measure(case, SIZES) for case in cases]
        for name, summary in (("median", np.median), ("worst", np.max)):
            cells = (f"{seconds:8.3f} s {peak:5.0f} MB" for seconds, peak in summary(found, axis=0))
            print(f"{f'posterior, {kind}, {name}':36}", *cells, flush=True)
    show("peer: tinygp's process", SIZES)
    show("peer: scikit-learn's process", SIZES[:1])
