"""What an aucopt estimator declares about itself, so that a study need not know its class."""

from dataclasses import dataclass
from typing import Any

from aucopt.losses.margin import NAMED


@dataclass(frozen=True)
class Traits:
    """What a study may assume of one of our estimators, under its present settings.

    The fields without a comment mean what the members of `Adapter` with the same names do.
    """

    family: str | None = None
    uses_usual_loss: bool = False
    learns_an_offset: bool = False
    needs_a_matrix: bool = True
    takes_a_horizon: bool = False
    has_an_output_per_score: bool = False
    scores_log_hazards: bool = False
    # Whether another seed could give another fit, on a table of any size.
    is_random: bool = True
    # Whether the fit bins the features from a random sample of a very large table.
    bins_from_a_sample: bool = False
    # Whether the fit cannot keep its score monotone, although it has a setting for signs.
    refuses_directions: bool = False
    # These replace the default texts of `Adapter`.
    remedy: str | None = None
    why_not_portable: str | None = None


def is_users_loss(loss: Any) -> bool:
    """Tell whether a `loss` setting is a user's own function, which may change between fits."""
    return not (isinstance(loss, str) and loss in (*NAMED, "zero_one", "cox"))
