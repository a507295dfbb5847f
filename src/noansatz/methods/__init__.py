"""The ways from a problem to a distribution over its functions."""
