# LightGBM under squared error, fitted to the ranks of an ordered target.
defaults:
  - lightgbm
  - _self_

_target_: lightgbm.LGBMRegressor
_adapter_: aucopt.LightGbmOnRanks
