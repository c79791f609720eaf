# The iris species versicolor, against the other two species.
_target_: aucopt.load_bundled
table: iris  # The name of a bundled table. Such a table also takes `+dataset.max_rows=N`, for a random sample that is always the same, and `+dataset.distinct=true`, which drops repeated rows.
