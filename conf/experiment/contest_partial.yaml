# @package _global_
# The contest's tables and folds, tuned and judged by partial AUC.
defaults:
  - contest
  - override /metric: partial_auc

study: contest_partial
hydra:
  sweeper:
    params:
      objective: study/logistic,study/logistic_balanced,study/logistic_quantile,study/partial_auc,study/lightgbm
