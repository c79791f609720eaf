# Versicolor against the other two irises.
_target_: aucopt.load_bundled
table: iris  # The bundled table. It also takes `+dataset.max_rows=N`, a random sample that is always the same, and `+dataset.distinct=true`, which drops repeated rows.
