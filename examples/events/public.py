"""Where the examples find the public samples, which are not part of the project."""

import os
import sys
from pathlib import Path


def sample(name):
    path = Path(os.environ.get("NOANSATZ_DATA", "../shared/data"), "events", name)
    if not path.exists():
        sys.exit(f"{path} is missing: set NOANSATZ_DATA; docs/events-examples.md has the sources")
    return path
