"""Gaussian regression: the maximum a posteriori solution on a grid, and its covariance."""

from noansatz.methods.gaussian.options import Gaussian

__all__ = ["Gaussian"]
