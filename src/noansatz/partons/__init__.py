"""Parton distributions from FK tables."""
