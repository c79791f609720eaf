defaults:
  - /objective/study/logistic@_here_
  - _self_

name: logistic_splines
_features_:
  name: splines
  n_knots: 5
  degree: 3
