# LightGBM's trees under any loss that is a function of a pair's margin, over all pairs.
_target_: aucopt.PairwiseBoosting
loss: logistic
n_estimators: 150
learning_rate: 0.05
num_leaves: 16
min_child_samples: 20
reg_lambda: 1.0
n_jobs: 0
grid:
  num_leaves: [2, 4, 8, 16, 32]
