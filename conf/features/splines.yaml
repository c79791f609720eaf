n_knots: 5
degree: 3
max_categories: 200
min_count: 6
