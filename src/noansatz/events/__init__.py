"""Signal against background."""
