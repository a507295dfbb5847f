"""Run cards: a fit described in TOML."""
