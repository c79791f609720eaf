"""The reasons for refusing a target that name a setting."""

NEEDS_CENSORED_TIMES = "needs censored times (dataset.event)"
NEEDS_AN_ORDERED_TARGET = "needs an ordered target (dataset.ordered)"
