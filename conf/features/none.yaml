# As `standard`, without standardising.
scale: false  # Whether to standardise.
max_categories: 200
min_count: 6
