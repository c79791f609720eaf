defaults:
  - /objective/study/logistic@_here_
  - _self_

name: logistic_balanced
class_weight: balanced
