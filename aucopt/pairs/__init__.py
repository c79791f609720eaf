"""Which pairs of rows count, and the targets that decide it."""
