_target_: aucopt.estimators.regression.CoxRegression
alpha: 0.0  # No penalty, like R's coxph.
grid:
  alpha: [0.0, 1.0, 10.0, 100.0, 1000.0]
