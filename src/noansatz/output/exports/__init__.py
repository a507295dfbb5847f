"""Fits for use elsewhere: as code, as tables and as LaTeX."""
