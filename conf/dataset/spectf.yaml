_target_: aucopt.load_bundled
table: spectf
