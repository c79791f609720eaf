# A linear score under the hinge loss over all pairs: the ranking SVM.
_target_: aucopt.PairwiseHinge
l2: 1.0e-3
tol: 1.0e-6
max_iter: 1000
grid:
  l2: [1000.0, 100.0, 10.0, 1.0, 0.1, 1.0e-2, 1.0e-3, 1.0e-4, 1.0e-5, 1.0e-6, 1.0e-7]
