# The normalised discounted cumulative gain of the `k` highest scores, averaged over the groups.
# Without `k`, all rows count.
k: null
gain: linear  # What a row of each grade is worth: `linear` for the grade itself, or `exponential` for `2**grade − 1`.
