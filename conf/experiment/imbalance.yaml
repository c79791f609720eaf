# @package _global_
# Pairwise training against classification, as training positives become rare. Every method is
# tuned, since a fixed C weakens as rows are added and a fixed l2 does not.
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
