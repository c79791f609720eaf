# The share of positives among the `k` highest scores, within each group if there are any.
k: 10  # How many of the highest scores count.
