defaults:
  - /objective/pairwise_logistic@_here_
  - _self_

name: pairwise_logistic
grid:
  l2: [100.0, 1.0, 0.1, 1.0e-2, 1.0e-3, 3.0e-5, 0.0]
