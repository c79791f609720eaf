# Ridge regression of an ordered target. Its penalty matches that of the pairwise objectives.
_target_: aucopt.RidgeRegression
l2: 1.0e-3  # aucopt converts this to the `alpha` that shrinks as much as a pairwise objective's `l2`.
alpha: null  # The penalty on the sum of squares itself. If given, it replaces `l2`.
on_ranks: false
grid:
  l2: [1000.0, 100.0, 10.0, 1.0, 0.1, 1.0e-2, 1.0e-3, 1.0e-4, 1.0e-5, 1.0e-6, 1.0e-7]
