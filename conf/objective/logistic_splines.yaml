# Logistic regression on splines of each column, lightly penalised.
defaults:
  - logistic_unpenalised
  - _self_

C: 0.1  # With no penalty, hundreds of spline features may have no optimum.
tol: 1.0e-5
_features_:
  name: splines
  n_knots: 5
  degree: 3
grid:
  C: [1.0e-3, 1.0e-2, 0.1, 1.0, 10.0]
