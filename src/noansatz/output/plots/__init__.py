"""Plots of a fit. These modules import Matplotlib, so import them only in order to draw."""
