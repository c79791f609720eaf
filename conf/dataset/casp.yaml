_target_: aucopt.load_bundled
table: casp
distinct: true  # Whether to drop repeated rows, which would otherwise land on both sides of a split.
