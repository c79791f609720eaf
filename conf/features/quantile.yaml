# Replaces each number by its quantile.
n_quantiles: 200  # The quantiles between which it interpolates.
max_categories: 200
min_count: 6
