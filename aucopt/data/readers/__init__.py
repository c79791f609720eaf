"""Readers that turn a file's bytes into a DataFrame of raw cells, one for each format."""
