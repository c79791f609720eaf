"""The compiled algorithms that sum each kind of loss over all pairs, in about a sort's time."""
