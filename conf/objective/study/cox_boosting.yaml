defaults:
  - /objective/cox_boosting@_here_
  - _self_

name: cox_boosting
n_estimators: 100
learning_rate: 0.1
n_jobs: 1
grid:
  num_leaves: [2, 3, 5, 9, 17, 40, 128]
