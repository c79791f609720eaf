# Replaces each number with three or more values by B-splines of its quantile: an additive model.
n_knots: 5  # The knots for each column.
degree: 3  # Of the polynomial pieces.
max_categories: 200
min_count: 6
