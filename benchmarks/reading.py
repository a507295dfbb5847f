"""The time to read a table of a million rows, beside pandas.read_csv."""

import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from noansatz.data.readers.read import read

ROWS = 1_000_000
PLAIN = "x,y,error", "%.6g,%.6g,%.6g"
# The header, the format of some rows, and what pandas needs to be told.
CASES = {
    "commas, 6 digits": (*PLAIN, {}),
    "commas, 17 digits": ("x,y,error", "%.17g,%.17g,%.17g", {}),
    "spaces, 9 digits": ("x y error", "%.8e %.8e %.8e", {"sep": r"\s+"}),
    "a column of text": ("x,y,error,reference", "%.6g,%.6g,%.6g,Kubon2002", {}),
    "decimal commas": ("x;y;error", "%.6g;%.6g;%.6g", {"sep": ";", "decimal": ","}),
    "a footer": (*PLAIN, {"nrows": ROWS}),
    "1% of rows blank": (PLAIN[0], f"{PLAIN[1]}\n" * 99 + "%.6g,%.0s,%.0s", {}),
}


def best_seconds(work, repeats=5):
    """The least CPU time of a few runs."""
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def main():
    values = tuple(np.random.default_rng(0).uniform(0.1, 10, 3 * ROWS).tolist())
    print(f"{'table':<20}{'noansatz':>10}{'pandas':>10}{'ratio':>8}")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        for title, (header, row, options) in CASES.items():
            text = f"{header}\n" + f"{row}\n" * (3 * ROWS // row.count("%")) % values
            text += "Source: our laboratory\n" * ("nrows" in options)
            path.write_text(text.replace(".", options.get("decimal", ".")))
            ours = best_seconds(partial(read, path))
            theirs = best_seconds(partial(pd.read_csv, path, **options))
            print(f"{title:<20}{ours:>9.2f}s{theirs:>9.2f}s{ours / theirs:>8.2f}")


if __name__ == "__main__":
    main()
