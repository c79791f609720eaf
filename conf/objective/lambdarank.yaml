# LightGBM's ranker, for groups of up to 10,000 rows.
defaults:
  - lightgbm
  - _self_

_target_: lightgbm.LGBMRanker
# The grades' gains rise in even steps, since every pair counts the same in aucopt. By default,
# LightGBM would double the gain with each grade.
label_gain: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23,
             24, 25, 26, 27, 28, 29, 30]
