# The same as `standard`, but keeps only the features whose own AUC is furthest from 0.5.
k: 10  # The number of features to keep.
max_categories: 200
min_count: 6
