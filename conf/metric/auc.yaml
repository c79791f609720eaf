# The share of pairs in the right order.
max_fpr: 0.1  # The false-positive rate of `recall_at_fpr`, and where partial AUC ends, as a metric and as an objective.
