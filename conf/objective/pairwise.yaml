# A linear score under any loss that is a function of a pair's margin, over all pairs.
_target_: aucopt.PairwiseRanker
loss: logistic
l2: 1.0e-3
l1: 0.0
signs: null
tol: null
max_iter: 1000
grid:
  l2: [1000.0, 100.0, 10.0, 1.0, 0.1, 1.0e-2, 1.0e-3, 1.0e-4, 1.0e-5, 1.0e-6, 1.0e-7]
