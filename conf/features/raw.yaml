# The table's own columns, as a DataFrame, for a method that prepares them itself.
by_name: true  # Hand over named columns, not a matrix.
