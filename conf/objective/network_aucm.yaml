# A small network under the AUC-margin loss.
defaults:
  - network
  - _self_

loss: auc_margin
margin: 1.0
