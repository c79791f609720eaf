n_quantiles: 200
max_categories: 200
min_count: 6
