# Fills missing numbers with the median and flags them, gives each category a 0/1 indicator, and
# then standardises the features.
max_categories: 200  # The most indicators that one column gets. If it has more categories, the rarest share the last indicator.
min_count: 6  # The fewest training rows that a category, special code or missing flag needs in order to get a weight of its own.
