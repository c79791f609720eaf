# A linear score under the sigmoid loss over all pairs. That loss is a smooth count of the pairs
# that are in the wrong order.
_target_: aucopt.PairwiseSigmoid
l2: 1.0e-3
tol: 1.0e-9
max_iter: 1000
grid:
  l2: [1000.0, 100.0, 10.0, 1.0, 0.1, 1.0e-2, 1.0e-3, 1.0e-4, 1.0e-5, 1.0e-6, 1.0e-7]
