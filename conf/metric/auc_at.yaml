# The AUC of the rows that have the event by a given time, against the rows that last longer.
horizon: null  # The time by which an event counts. By default it is `dataset.horizon`.
