defaults:
  - /objective/partial_auc@_here_
  - _self_

name: partial_auc
grid:
  l2: [10.0, 0.1, 1.0e-2, 1.0e-3, 1.0e-4, 3.0e-6, 1.0e-8]
