_target_: aucopt.data.datasets.bundled.load_bundled
table: electrical_grid
