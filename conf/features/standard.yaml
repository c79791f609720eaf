# Fills missing numbers with the median and flags them, one-hot encodes text, then standardises.
max_categories: 200  # The most indicators for one column. Its rarest categories share the last.
min_count: 6  # A category, special code or missing flag in fewer training rows gets no weight of its own.
