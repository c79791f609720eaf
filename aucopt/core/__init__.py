"""What every layer stands on: errors, array types, compiled kernels, sorting."""
