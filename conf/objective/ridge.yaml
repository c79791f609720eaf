# Ridge regression of an ordered target, with the penalty `alpha`.
_target_: aucopt.RidgeRegression
alpha: 1.0
on_ranks: false
grid:
  alpha: [0.1, 1.0, 10.0, 100.0, 1000.0]
