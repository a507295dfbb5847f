"""The methods of learning: a class for each, which holds its options."""
