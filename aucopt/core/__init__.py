"""Helpers that every layer uses: errors, array types, compilation, sorting and safe files."""
