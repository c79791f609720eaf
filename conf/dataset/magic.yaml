_target_: aucopt.load_bundled
table: magic
distinct: true  # Repeated rows would land on both sides of a split.
