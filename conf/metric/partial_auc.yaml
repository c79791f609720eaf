# The area under the ROC curve up to `max_fpr`, standardised so that chance is 0.5.
max_fpr: 0.1
min_tpr: null  # If given, only the area above this true-positive rate counts.
