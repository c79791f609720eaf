"""Which pairs of rows count, and the targets that decide it."""

from aucopt.pairs import many  # noqa: F401 (a record finds its target's class among those defined)
