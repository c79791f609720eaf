# Credit card defaults, on every column.
_target_: aucopt.load_credit
all_columns: true
