"""Early stopping: which epoch a network keeps, when its fit ends, and whether it has converged.

A network learns by steps, one for each batch, but is judged after each epoch. An epoch of a small
table may be a single step, so each limit that is "auto" has a floor in steps as well as in epochs.
"""

from math import ceil, inf
from typing import Literal

Epochs = int | Literal["auto"]

_PATIENCE_EPOCHS = 10
_PATIENCE_STEPS = 100
_MAX_EPOCHS = 200
_MAX_STEPS = 1000


class EarlyStopping:
    """Follows a fit's held-out figure from epoch to epoch, by the settings of `NetworkRanker`."""

    def __init__(
        self, patience: Epochs | None, max_epochs: Epochs, min_steps: int, steps_per_epoch: int
    ) -> None:
        if patience == "auto":
            patience = max(_PATIENCE_EPOCHS, ceil(_PATIENCE_STEPS / steps_per_epoch))
        if max_epochs == "auto":
            max_epochs = max(_MAX_EPOCHS, ceil(_MAX_STEPS / steps_per_epoch))
        self._patience = inf if patience is None else patience
        self._max_epochs = max_epochs
        self._min_steps = min_steps
        self._steps_per_epoch = steps_per_epoch
        self._best_figure = -inf
        self.epoch = 0
        self.best_epoch = 0

    @property
    def _steps(self) -> int:
        return self.epoch * self._steps_per_epoch

    @property
    def _is_out_of_patience(self) -> bool:
        return self.epoch - self.best_epoch >= self._patience

    @property
    def is_over(self) -> bool:
        """Tell whether the fit has run out of epochs or of patience."""
        return self.epoch >= self._max_epochs or self._is_out_of_patience

    def add_epoch(self, figure: float) -> bool:
        """Note the held-out figure of the next epoch, and tell whether it is the one to keep."""
        # An untrained network may rank a few held-out positives well by luck. So an epoch that
        # ended before `min_steps` gives way to the next, whatever their figures.
        is_too_early = self._steps < max(self._min_steps, 1)
        self.epoch += 1
        if is_too_early or figure > self._best_figure:
            self._best_figure = figure
            self.best_epoch = self.epoch
        return self.best_epoch == self.epoch

    def why_unconverged(self) -> str | None:
        """Return why the finished fit may have stopped before it learnt, or None if it did not."""
        if self._steps < self._min_steps:
            return f"took only {self._steps} of its {self._min_steps} min_steps. Raise max_epochs."
        if self._is_out_of_patience:
            if self._steps < _PATIENCE_STEPS:
                return f'ran out of patience after only {self._steps} steps. Give patience="auto".'
            return None
        last_epochs = min(_PATIENCE_EPOCHS, ceil(self._max_epochs / 5))
        if self.epoch - self.best_epoch < last_epochs:
            return "was still improving near its last epoch. Raise max_epochs."
        return None
