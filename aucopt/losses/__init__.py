"""Losses summed over all pairs of rows, with their derivatives, without forming the pairs."""
