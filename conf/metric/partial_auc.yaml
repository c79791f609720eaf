# The area under the ROC curve up to `max_fpr`, standardised so that chance is 0.5.
max_fpr: 0.1
min_tpr: null  # Count only the area above this true-positive rate.
