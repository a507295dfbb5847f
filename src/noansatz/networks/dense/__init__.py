"""Dense networks for many events, whose arithmetic is matrix products."""
