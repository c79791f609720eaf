"""The loss, batches and early stopping of `NetworkRanker`. Only `batch_loss` needs PyTorch."""
