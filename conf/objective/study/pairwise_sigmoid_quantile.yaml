defaults:
  - /objective/study/pairwise_sigmoid@_here_
  - _self_

name: pairwise_sigmoid_quantile
_features_:
  name: quantile
  n_quantiles: 200
