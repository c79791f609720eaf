_target_: aucopt.data.datasets.bundled.load_bundled
table: spambase
distinct: true  # Repeated rows would land on both sides of a split.
