"""Distributions over functions, and the facts that are drawn from them."""
