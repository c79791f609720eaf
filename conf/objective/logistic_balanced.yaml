defaults:
  - logistic
  - _self_

class_weight: balanced
