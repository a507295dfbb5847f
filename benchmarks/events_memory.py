"""The peak memory of training on five million events, and of applying to few and to many."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

ROWS, INPUTS, GROUP = 5_000_000, 18, 100_000


def write(path, rows):
    """Doubles in Parquet, with a label that depends on them in no simple way."""
    import pyarrow
    from pyarrow import parquet

    random, writer = np.random.default_rng(0), None
    for start in range(0, rows, GROUP):
        x = random.normal(size=(INPUTS, GROUP))
        log_odds = x[0] + x[1] * x[2] + np.sin(2 * x[3]) + 0.3 * (x[4:10] ** 2 - 1).sum(axis=0)
        columns = {f"x{i}": values for i, values in enumerate(x)}
        columns |= {"y": log_odds > random.logistic(size=GROUP), "event": start + np.arange(GROUP)}
        table = pyarrow.table(columns)
        writer = writer or parquet.ParquetWriter(path, table.schema, use_dictionary=False)
        writer.write_table(table)
    writer.close()


def run(title, *words):
    command = [sys.executable, "-m", "noansatz", "events", *words, "--workers", "1"]
    with subprocess.Popen(command) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"{title} failed")
    seconds = usage.ru_utime + usage.ru_stime
    print(f"{title}: {usage.ru_maxrss * 1024 / 1e9:.2f} GB, {seconds:.0f} CPU s", flush=True)


def main():
    with tempfile.TemporaryDirectory() as folder:
        many, few, model, out = (Path(folder, n) for n in ("many", "few", "model", "out.parquet"))
        write(many, ROWS)
        write(few, ROWS // 10)
        run("train", "train", many, "--label", "y", "--event", "event", "--out", model)
        run(f"apply to {ROWS // 10:,}", "apply", model, few, "--out", out)
        run(f"apply to {ROWS:,}", "apply", model, many, "--out", out)
