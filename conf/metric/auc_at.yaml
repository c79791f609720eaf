# The AUC of events by a time, against the rows that last longer.
horizon: null  # That time. By default the dataset's.
