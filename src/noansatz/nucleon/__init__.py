"""Nucleon form factors."""
