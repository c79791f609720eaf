# Credit card defaults, with the ten columns that the Julia blog post on optimising AUC used.
_target_: aucopt.load_credit
all_columns: false  # Whether to use every column of the credit table.
