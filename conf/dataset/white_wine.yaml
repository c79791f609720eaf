_target_: aucopt.data.datasets.bundled.load_bundled
table: white_wine
distinct: true  # Repeated rows would land on both sides of a split.
