defaults:
  - /objective/study/pairwise_sigmoid@_here_
  - _self_

name: pairwise_sigmoid_splines
_features_:
  name: splines
  n_knots: 5
  degree: 3
