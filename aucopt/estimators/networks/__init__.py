"""The training loss and the batches of `NetworkRanker`. Only `batch_loss` needs PyTorch."""
