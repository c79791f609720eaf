max_fpr: 0.1
