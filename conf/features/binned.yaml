# Cuts each numeric column into bins that hold equally many rows. A value that is common enough to
# fill a bin gets a bin of its own.
n_bins: 10  # The number of bins for each column.
max_categories: 200
min_count: 6
