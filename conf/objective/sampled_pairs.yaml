# A linear score from randomly drawn pairs. A classifier is fitted to the differences between each
# pair's features.
_target_: aucopt.SampledPairs
n_pairs: 20000
l2: 1.0e-3
estimator: null
grid:
  l2: [1000.0, 100.0, 10.0, 1.0, 0.1, 1.0e-2, 1.0e-3, 1.0e-4, 1.0e-5, 1.0e-6, 1.0e-7]
