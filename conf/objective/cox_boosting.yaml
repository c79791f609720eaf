# LightGBM under Cox's loss: the twin of `pairwise_boosting` for censored times.
defaults:
  - pairwise_boosting
  - _self_

_target_: aucopt.PairwiseBoosting
loss: cox
