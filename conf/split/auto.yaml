# `time` if the dataset has a `time`, and otherwise `holdout`.
defaults:
  - holdout
  - _self_

at: null
