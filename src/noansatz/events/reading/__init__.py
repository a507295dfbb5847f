"""Events as they come: CSV, Parquet, HDF5 and ROOT, a chunk at a time."""
