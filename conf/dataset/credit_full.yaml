# Credit card defaults, with every column.
_target_: aucopt.load_credit
all_columns: true
