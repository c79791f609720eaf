# The share of positives among the `k` highest scores, within each group if there are any.
k: 10  # The rows at the top that count.
