# LightGBM's trees under Cox's loss, for censored times. Apart from the loss, it is the same as
# `pairwise_boosting`.
defaults:
  - pairwise_boosting
  - _self_

_target_: aucopt.PairwiseBoosting
loss: cox
