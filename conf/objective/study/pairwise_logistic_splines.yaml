defaults:
  - /objective/study/pairwise_logistic@_here_
  - _self_

name: pairwise_logistic_splines
_features_:
  name: splines
  n_knots: 5
  degree: 3
grid:
  l2: [100.0, 1.0, 0.1, 1.0e-2, 1.0e-3, 1.0e-4, 1.0e-5]
