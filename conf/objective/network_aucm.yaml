defaults:
  - network
  - _self_

loss: auc_margin
margin: 1.0
