# LightGBM under log loss, fitted to each of many classes on its own.
defaults:
  - lightgbm
  - _self_

_each_: true  # One fit of two classes for each class or label, in place of one fit to all.
