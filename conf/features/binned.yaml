# Cuts each number into bins of equal count. A value that would fill one has it to itself.
n_bins: 10  # The bins for each column.
max_categories: 200
min_count: 6
