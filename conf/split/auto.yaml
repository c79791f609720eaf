# The same as `time` if the dataset has a time column, and otherwise the same as `holdout`.
defaults:
  - holdout
  - _self_

at: null
