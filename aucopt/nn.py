"""A loss over all pairs for PyTorch. Needs the `torch` extra."""

from aucopt.core.importing import locate

locate("torch")  # If it is missing, this names the extra.

from aucopt.losses.tensors.module import AllPairsLoss  # noqa: E402

__all__ = ["AllPairsLoss"]
