"""Monte Carlo replicas: a deep network fitted to each of many fluctuated copies of the data."""

from noansatz.methods.replicas.bounds import AtLeast
from noansatz.methods.replicas.options import Replicas

__all__ = ["AtLeast", "Replicas"]
