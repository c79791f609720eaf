"""The parts of `NetworkRanker`. PyTorch is first imported by `fitting` and by `trials`."""
