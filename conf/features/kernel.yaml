# Nyström features of a Gaussian kernel.
n_components: 200  # The landmark rows.
gamma: null  # The kernel's inverse squared width; by default one over the number of features.
max_categories: 200
min_count: 6
