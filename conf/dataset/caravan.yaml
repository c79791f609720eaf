_target_: aucopt.load_bundled
table: caravan
distinct: true  # Repeated rows would land on both sides of a split.
