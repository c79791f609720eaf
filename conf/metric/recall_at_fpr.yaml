# The highest recall of any threshold whose false-positive rate is at most `max_fpr`.
max_fpr: 0.1
