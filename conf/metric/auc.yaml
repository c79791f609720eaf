# The share of pairs in the right order.
max_fpr: 0.1  # Where partial AUC ends, as a metric and as an objective.
