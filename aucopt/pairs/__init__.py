"""The kinds of target, and the pairs of rows that each kind asks a model to put in order."""

# This import adds that module's targets to `TARGETS`, where a stored run looks up its target class.
from aucopt.pairs import many  # noqa: F401
