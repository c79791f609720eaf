# @package _global_
# Pairwise objectives against ordinary classifiers, as positives become rarer in the training rows.
# Every method is tuned, because a fixed `C` would penalise less as rows are added, and a fixed `l2`
# would not.
study: imbalance
baseline: svm
tune: true
histogram: false
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      dataset: credit,page-blocks0,satimage
      split.positive_share: 0.5,0.1,0.02,0.005
      objective: svm,svm_balanced,logistic,logistic_balanced,pairwise_hinge,pairwise_squared_hinge
      seed: range(10)
