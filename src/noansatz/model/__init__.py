"""Unknown functions, predictions made from them, and their comparison with data."""
