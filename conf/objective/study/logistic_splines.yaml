defaults:
  - /objective/study/logistic@_here_
  - _self_

name: logistic_splines
_features_:
  name: splines
  n_knots: 5
  degree: 3
grid:  # With no penalty, hundreds of spline features may have no optimum.
  C: [1.0e-5, 1.0e-3, 1.0e-2, 0.1, 1.0, 10.0, 100.0]
