# Credit card defaults, on every column.
_target_: aucopt.data.datasets.bundled.load_credit
all_columns: true
