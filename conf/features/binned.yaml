n_bins: 10
max_categories: 200
min_count: 6
