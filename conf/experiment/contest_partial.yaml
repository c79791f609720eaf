# @package _global_
# Five methods on the tables and folds of `contest`, tuned and judged by partial AUC.
defaults:
  - contest
  - override /metric: partial_auc

study: contest_partial
hydra:
  sweeper:
    params:
      objective: study/logistic,study/logistic_balanced,study/logistic_quantile,study/partial_auc,study/lightgbm
