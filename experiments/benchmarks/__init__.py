"""The parts of benchmark.py. Each yields measurements beside a peer's."""
