# Replaces each number by its quantile among the training rows.
n_quantiles: 200  # The number of quantiles that are stored for each column. Values between them are interpolated.
max_categories: 200
min_count: 6
