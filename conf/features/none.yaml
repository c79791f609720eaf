# The same as `standard`, but the features are not standardised.
scale: false  # Whether to standardise the features.
max_categories: 200
min_count: 6
