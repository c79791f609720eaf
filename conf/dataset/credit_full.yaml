_target_: aucopt.data.bundled.load_credit
all_columns: true
