# A linear score under the squared hinge loss over all pairs.
_target_: aucopt.PairwiseSquaredHinge
l2: 1.0e-3
tol: 1.0e-9
max_iter: 200
grid:
  l2: [1000.0, 100.0, 10.0, 1.0, 0.1, 1.0e-2, 1.0e-3, 1.0e-4, 1.0e-5, 1.0e-6, 1.0e-7]
