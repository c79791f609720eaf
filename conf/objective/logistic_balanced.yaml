# Logistic regression in which both classes weigh the same.
defaults:
  - logistic
  - _self_

class_weight: balanced
