"""Growing, pruning and shrinking decision trees."""
