"""The Python interface for running, loading and monitoring comparisons of methods."""
