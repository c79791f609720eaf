defaults:
  - /objective/study/pairwise_logistic@_here_
  - _self_

name: pairwise_logistic_splines
_features_:
  name: splines
  n_knots: 5
  degree: 3
