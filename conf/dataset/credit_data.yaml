_target_: aucopt.data.bundled.load_bundled
table: credit_data
