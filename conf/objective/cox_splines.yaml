# Cox regression on splines of each column.
_target_: aucopt.CoxRegression
alpha: 10.0  # The penalty of logistic_splines.
_features_:
  name: splines
  n_knots: 5
  degree: 3
grid:
  alpha: [0.1, 1.0, 10.0, 100.0, 1000.0]
