# The logistic loss over all pairs, on splines of each column.
defaults:
  - pairwise_logistic
  - _self_

l2: 1.0e-2
_features_:
  name: splines
  n_knots: 5
  degree: 3
