_target_: aucopt.load_bundled
table: abalone9-18
