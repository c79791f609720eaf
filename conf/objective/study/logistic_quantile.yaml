defaults:
  - /objective/study/logistic@_here_
  - _self_

name: logistic_quantile
_features_:
  name: quantile
  n_quantiles: 200
