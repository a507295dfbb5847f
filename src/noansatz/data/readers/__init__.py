"""Readers: files and objects become tables, and a table becomes `Data`."""
