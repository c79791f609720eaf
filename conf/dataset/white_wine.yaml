_target_: aucopt.load_bundled
table: white_wine
distinct: true  # Repeated rows would land on both sides of a split.
