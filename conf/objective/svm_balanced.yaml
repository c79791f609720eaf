defaults:
  - svm
  - _self_

class_weight: balanced
