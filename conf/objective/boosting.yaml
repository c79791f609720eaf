# scikit-learn's boosted trees. They show what a non-linear model gains, and need no further
# package.
_target_: sklearn.ensemble.HistGradientBoostingClassifier
learning_rate: 0.05
max_iter: 150
max_leaf_nodes: 16
min_samples_leaf: 20
l2_regularization: 1.0
early_stopping: false
grid:
  max_leaf_nodes: [2, 4, 8, 16, 32]
