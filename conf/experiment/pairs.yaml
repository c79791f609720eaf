# @package _global_
# Test AUC and time against the number of sampled pairs, beside the all-pairs fit.
study: pairs
baseline: pairwise_hinge
histogram: false
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      objective: pairwise_hinge,pairs/n100,pairs/n1000,pairs/n10000,pairs/n100000,pairs/n1000000
      seed: range(10)
