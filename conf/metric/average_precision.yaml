# The precision at each score, weighted by the recall that it adds.
max_fpr: 0.1
