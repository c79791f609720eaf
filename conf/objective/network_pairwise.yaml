defaults:
  - network
  - _self_

loss: logistic
