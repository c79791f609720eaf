# Cox regression of censored times, with Efron's ties and the penalty `alpha`.
_target_: aucopt.estimators.regression.CoxRegression
alpha: 0.0  # No penalty, like R's coxph.
grid:
  alpha: [0.0, 1.0, 10.0, 100.0, 1000.0]
