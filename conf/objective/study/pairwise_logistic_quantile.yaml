defaults:
  - /objective/study/pairwise_logistic@_here_
  - _self_

name: pairwise_logistic_quantile
_features_:
  name: quantile
  n_quantiles: 200
