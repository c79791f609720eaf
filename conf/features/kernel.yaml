n_components: 200
gamma: null  # One over the number of features.
max_categories: 200
min_count: 6
