# Logistic regression on splines, fitted to each of many classes on its own.
defaults:
  - logistic_splines
  - _self_

_each_: true  # One fit of two classes for each class or label, in place of one fit to all.
