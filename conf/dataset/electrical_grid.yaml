_target_: aucopt.load_bundled
table: electrical_grid
