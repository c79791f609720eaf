_target_: aucopt.load_bundled
table: spambase
distinct: true  # Repeated rows would land on both sides of a split.
