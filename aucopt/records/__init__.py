"""Stored runs: their file formats, the hashes that identify them, and the folder they live in."""
