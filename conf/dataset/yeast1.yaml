_target_: aucopt.load_bundled
table: yeast1
