defaults:
  - /objective/sampled_pairs@_here_
  - _self_

name: sampled_pairs
n_pairs: 100
