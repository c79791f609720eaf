# LightGBM's trees under log loss, or under squared error for an ordered target. It has the same
# settings as `pairwise_boosting`, so the two show the effect of the loss.
_target_: lightgbm.LGBMClassifier
n_estimators: 150
learning_rate: 0.05
num_leaves: 16
min_child_samples: 20
reg_lambda: 1.0
n_jobs: 0
verbose: -1
deterministic: true
force_col_wise: true
grid:
  num_leaves: [2, 4, 8, 16, 32]
