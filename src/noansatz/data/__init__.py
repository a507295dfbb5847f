"""Measurements, their error model and the readers."""
