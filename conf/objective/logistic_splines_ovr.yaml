# Logistic regression on splines, with a separate model for each of many classes.
defaults:
  - logistic_splines
  - _self_

_each_: true  # Fit a separate two-class model for each class or label, in place of one model for all.
