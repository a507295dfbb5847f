"""The saved format: a zip of JSON and .npy files that holds a graph of plain objects."""
