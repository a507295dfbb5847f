"""How good scores are, with errors that respect weights and shared events."""
