# Ridge regression of an ordered target, penalised as much as the losses on pairs are.
_target_: aucopt.RidgeRegression
l2: 1.0e-3  # On the scale of a loss on pairs.
alpha: null  # The penalty on the sum of squares itself, which replaces `l2`.
on_ranks: false
grid:
  l2: [1000.0, 100.0, 10.0, 1.0, 0.1, 1.0e-2, 1.0e-3, 1.0e-4, 1.0e-5, 1.0e-6, 1.0e-7]
