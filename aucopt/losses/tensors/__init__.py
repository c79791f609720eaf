"""Sums over pairs on PyTorch's tensors. Only `on_host` needs Numba."""
