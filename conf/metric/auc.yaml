# The share of pairs that are in the right order.
max_fpr: 0.1  # The false-positive rate at which `recall_at_fpr` is measured. Partial AUC ends at this rate too, both as a metric and as an objective.
