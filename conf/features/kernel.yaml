# Approximates a Gaussian kernel by Nyström's method, so that a linear model can fit a non-linear
# score.
n_components: 200  # The number of landmarks, which are the points that each row is compared with.
gamma: null  # The kernel's inverse squared width. By default it is one over the number of features.
max_categories: 200
min_count: 6
