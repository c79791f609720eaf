# As `standard`, keeping the features whose own AUC is furthest from 0.5.
k: 10  # How many to keep.
max_categories: 200
min_count: 6
