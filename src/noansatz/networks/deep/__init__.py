"""Deep networks, trained eight at a time: the last axis of an array is the lane of a replica."""
