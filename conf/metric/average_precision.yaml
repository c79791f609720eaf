# The mean of the precision at each threshold, weighted by the recall that the threshold adds.
max_fpr: 0.1
