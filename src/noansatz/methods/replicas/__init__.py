"""Monte Carlo replicas: a deep network fitted to each of many fluctuated copies of the data."""

from noansatz.methods.replicas.options import Replicas

__all__ = ["Replicas"]
