# A column of the table gives each row's fold.
column: ???  # The column of folds. Each of its values is tested in turn. Rows marked -1 always train.
