"""The kinds of pair, and what their users call things."""

from dataclasses import dataclass
from typing import Literal

TargetType = Literal["binary", "ordered", "censored"]
_TITLES = {"binary": "AUC", "ordered": "concordance", "censored": "C-index"}
_BASELINES = {"binary": "logistic", "ordered": "ridge", "censored": "cox"}
_USUAL_LOSSES = {"binary": "log loss", "ordered": "squared error", "censored": "Cox's loss"}
_COUNTED = {"binary": "positives", "ordered": None, "censored": "events"}
_IN_WORDS = {"binary": "two classes", "ordered": "an ordered target", "censored": "censored times"}


@dataclass(frozen=True)
class Kind:
    """A type of target, and whether its rows pair only within groups."""

    target: TargetType = "binary"
    is_within: bool = False

    @property
    def is_two_classes(self) -> bool:
        """Only then are there ROC curves, thresholds and probabilities."""
        return self.target == "binary" and not self.is_within

    has_roc_curve = is_two_classes

    @property
    def title(self) -> str:
        """The usual name of the concordance of these pairs."""
        return ("group " if self.is_within else "") + _TITLES[self.target]

    @property
    def baseline(self) -> str:
        """The objective that its users would fit anyway."""
        return _BASELINES[self.target]

    @property
    def usual_loss(self) -> str:
        return _USUAL_LOSSES[self.target]

    @property
    def counted(self) -> str | None:
        """What `Target.n_positive` counts, if anything."""
        return _COUNTED[self.target]

    def __str__(self) -> str:
        return _IN_WORDS[self.target] + (" within groups" if self.is_within else "")
