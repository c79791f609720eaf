"""Reasons why an estimator cannot fit a target, each naming the setting that would help."""

from typing import Self

from aucopt.core.messages import Message, Setting


class Reason(Message, str):
    """A refusal that names a setting, which a command can then word as its flag.

    It is also a `str` with the default wording, since `Adapter.refusal` promises users text.
    """

    def __new__(cls, *parts: str | Setting) -> Self:
        return str.__new__(cls, str(Message(*parts)))


NEEDS_CENSORED_TIMES = Reason("needs censored times (", Setting("dataset.event"), ")")
NEEDS_AN_ORDERED_TARGET = Reason("needs an ordered target (", Setting("dataset.ordered"), ")")
NEEDS_GROUPS = Reason("ranks the rows of groups, so it needs ", Setting("dataset.within"))
NEEDS_MANY_LABELS = Reason("fits only a target of several columns")
