_target_: aucopt.load_bundled
table: credit_data
