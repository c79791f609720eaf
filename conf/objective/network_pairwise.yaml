# A small network under the logistic loss over all pairs of each batch.
defaults:
  - network
  - _self_

loss: logistic
