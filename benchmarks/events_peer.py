"""TMVA's scores on a sample.

NOANSATZ_ROOT_PYTHON names a Python that has ROOT. If NOANSATZ_TMVA_SCORES names a folder, results
are kept there and used again.
"""

import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np

ROOT_PYTHON = os.environ.get("NOANSATZ_ROOT_PYTHON")


def tmva(method, name, train, test):
    """The scores of the test events, and the CPU seconds of training."""
    import uproot

    with tempfile.TemporaryDirectory() as scratch:
        kept = Path(os.environ.get("NOANSATZ_TMVA_SCORES", scratch), f"{name} {method}.npz")
        if not kept.exists():
            columns = {f"x{i}": x for i, x in enumerate(train.x.T)} | {"y": train.y, "w": train.w}
            classes = {"Regression": slice(None)}
            if train.y.dtype == bool:
                classes = {"Signal": train.y, "Background": ~train.y}
            with uproot.recreate(Path(scratch, "sample.root")) as file:
                for label, rows in classes.items():
                    tree = file.mktree(label, dict.fromkeys(columns, "f4"))
                    tree.extend({key: x[rows].astype("f4") for key, x in columns.items()})
            np.save(Path(scratch, "test.npy"), test.x)
            command = [ROOT_PYTHON, Path(__file__).resolve().with_name("events_tmva.py"), method]
            subprocess.run(command, cwd=scratch, check=True, stdout=subprocess.DEVNULL, timeout=600)
            shutil.move(Path(scratch, "scores.npz"), kept)
        with np.load(kept) as found:
            return found["scores"], float(found["seconds"])
