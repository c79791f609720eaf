# Uno's C, which undoes the censoring.
tau: null  # Only events before this time lead a pair.
