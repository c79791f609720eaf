"""The sum of one kind of loss over all pairs, in about the time of a sort."""
