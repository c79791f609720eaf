# Logistic regression on splines of each column, penalised as much as `pairwise_logistic_splines`.
defaults:
  - logistic
  - _self_

l2: 1.0e-2
tol: 1.0e-5
_features_:
  name: splines
  n_knots: 5
  degree: 3
