"""Benchmarks that time aucopt beside its peers: other libraries that do the same work."""
