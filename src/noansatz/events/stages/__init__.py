"""Trained models as plain arrays, which need no library of learning in order to run."""
