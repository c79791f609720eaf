# Logistic regression on each column's quantiles.
defaults:
  - logistic
  - _self_

# These replace the run's features for this objective alone.
_features_:
  name: quantile
  n_quantiles: 200
