# Replaces each numeric column that has three or more values by B-splines of its quantile. A linear
# model can then fit a smooth curve to each column.
n_knots: 5  # The number of knots for each column.
degree: 3  # The degree of the splines' polynomial pieces.
max_categories: 200
min_count: 6
