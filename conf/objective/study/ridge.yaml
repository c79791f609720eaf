defaults:
  - /objective/ridge@_here_
  - _self_

name: ridge
grid:
  alpha: [1.0e-2, 1.0, 10.0, 100.0, 1.0e+3, 1.0e+4, 1.0e+6]
