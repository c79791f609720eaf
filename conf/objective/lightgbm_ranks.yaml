# LightGBM under squared error, of an ordered target's ranks.
defaults:
  - lightgbm
  - _self_

_target_: lightgbm.LGBMRegressor
_adapter_: aucopt.LightGbmOnRanks
