"""The parts of `NetworkRanker`. Only `batches` can be imported without PyTorch."""
