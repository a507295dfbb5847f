"""The arithmetic of networks and their optimisers: arrays in, arrays out."""
