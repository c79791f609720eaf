# The table's own columns, as a DataFrame, for a method that prepares them itself.
by_name: true  # Whether the method gets named columns in place of a matrix.
