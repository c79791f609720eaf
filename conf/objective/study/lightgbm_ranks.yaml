defaults:
  - /objective/lightgbm_ranks@_here_
  - _self_

name: lightgbm_ranks
n_estimators: 100
learning_rate: 0.1
n_jobs: 1
grid:
  num_leaves: [2, 3, 5, 9, 17, 40, 128]
