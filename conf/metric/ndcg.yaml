# The normalised discounted cumulative gain of the `k` highest scores, or of all: the mean over groups.
k: null
gain: linear  # Or `exponential`, for 2**grade − 1.
