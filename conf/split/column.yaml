# The folds are a column of the table.
column: ???  # Each of its values is tested in turn. Rows marked -1 always train.
