defaults:
  - /objective/logistic_unpenalised@_here_
  - _self_

name: logistic
grid:
  C: [1.0e-5, 1.0e-3, 1.0e-2, 0.1, 1.0, 30.0, .inf]
