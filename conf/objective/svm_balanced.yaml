# A linear support vector machine in which both classes weigh the same.
defaults:
  - svm
  - _self_

class_weight: balanced
