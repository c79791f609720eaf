# Uno's C, a concordance for censored times that reweights the pairs to correct for the censoring.
tau: null  # If given, a pair counts only if its earlier event comes before this time.
