"""Losses over all pairs of a batch of PyTorch tensors. Only the path on the CPU needs Numba."""
